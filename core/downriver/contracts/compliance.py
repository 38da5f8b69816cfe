"""How often each SLA was met when it was evaluated."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import Connection, func, select

from downriver.contracts.tables import sla_evaluations
from downriver.store import bulk

KEPT_FOR = timedelta(days=400)


@dataclass(frozen=True)
class Compliance:
    evaluations: int = 0
    met: int = 0

    @property
    def rate(self) -> float | None:
        return self.met / self.evaluations if self.evaluations else None


def record_evaluation(db: Connection, sla: str, at: datetime, *, met: bool) -> None:
    bulk.upsert(db, sla_evaluations, [{"sla": sla, "at": at, "met": met}])
    expired = sla_evaluations.c.at < at - KEPT_FOR
    db.execute(sla_evaluations.delete().filter_by(sla=sla).where(expired))


def compliance_since(db: Connection, since: datetime) -> dict[str, Compliance]:
    each = sla_evaluations.c
    rows = db.execute(
        select(each.sla, func.count(), func.count().filter(each.met))
        .where(each.at >= since)
        .group_by(each.sla)
    )
    return {sla: Compliance(evaluations, met) for sla, evaluations, met in rows}
