"""Who a request acts as."""


def actor(claimed: str | None) -> str | None:
    return claimed
