"""Errors whose message is written for the user."""

from downriver.scrub import scrubbed


class DownriverError(Exception):
    """Something the user can mend. Commands print it and exit 2; the API answers 400."""

    def __str__(self) -> str:
        # It may quote a driver or another server, and ends up in findings, logs and answers.
        return scrubbed(super().__str__())


class NotFoundError(DownriverError):
    """Nothing has that name or id."""


class AmbiguousNameError(DownriverError):
    """A name given without its namespace fits several datasets or jobs."""

    def __init__(self, message: str, candidates: list[dict[str, str]]) -> None:
        super().__init__(message)
        self.candidates = candidates


class ForbiddenError(DownriverError):
    """The token does not allow it."""


class TryLaterError(Exception):
    """The request may not have taken effect, and is to be sent again. The API answers 503."""
