"""Holds a token to the job namespaces that it may send events for."""

from downriver.errors import ForbiddenError
from downriver.wording import listed, shortened
from downriver_server.access.guard import current_token


def require_job_namespace(namespace: str | None) -> None:
    """`namespace` is None for a dataset event, which has no job to answer for it."""
    token = current_token()
    if token and token.namespaces and namespace not in token.namespaces:
        sent = "dataset events" if namespace is None else f"in {shortened(namespace, 200)!r}"
        allowed = listed([repr(each) for each in token.namespaces])
        raise ForbiddenError(
            f"The token {token.name!r} may send only for jobs in {allowed}, and not {sent}."
        )
