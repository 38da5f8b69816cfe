"""The one way in which a channel fails."""

from datetime import timedelta

from downriver.scrub import scrubbed


class DeliveryError(Exception):
    """Its message never holds the channel's URL, which is often the secret."""

    def __init__(
        self,
        message: str,
        *,
        permanent: bool = False,
        retry_after: timedelta | None = None,
        status: int | None = None,
    ) -> None:
        super().__init__(scrubbed(message))
        self.permanent = permanent
        self.retry_after = retry_after
        self.status = status
