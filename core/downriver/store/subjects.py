"""What gets judged, and how a stage that wrote facts asks for it."""

from collections.abc import Iterable
from datetime import datetime
from enum import StrEnum

from sqlalchemy import Connection

from downriver.store import work


class SubjectType(StrEnum):
    DATASET = "dataset"
    JOB = "job"
    SOURCE = "source"

    def work_key(self, subject_id: str) -> str:
        return f"{self}:{subject_id}"


def mark_for_judging(
    db: Connection, subject_type: SubjectType, ids: Iterable[str], at: datetime | None = None
) -> None:
    """Call it last in the transaction that wrote new facts about these subjects."""
    work.mark_due(db, work.Stage.JUDGE, map(subject_type.work_key, ids), at)
