"""Ranks jobs by what they cost: their run time, or what their producers report."""

from datetime import UTC, datetime, timedelta
from typing import Any

from sqlalchemy import Connection

from downriver.config.model import Config
from downriver.lineage.jobs import jobs_by_id
from downriver.lineage.runs.statistics import job_totals, top_jobs
from downriver.metrics.rankings import Ranking, stored_ranking
from downriver.views.jobs import job_summaries


def costliest_jobs(
    db: Connection, config: Config, by: str, days: int, limit: int, until: datetime | None = None
) -> dict[str, Any]:
    """Returns the jobs with the most of the measure `by`, leaving out those that lack it.

    A stored ranking only chooses the jobs. Their totals are always computed anew.
    """
    end = until or datetime.now(UTC)
    start = end - timedelta(days=days)
    ranking = None if until else stored_ranking(db, by, days, end)
    ranking = ranking or Ranking(top_jobs(db, start, end, [by], limit)[by], end)

    # Twice as many are taken, because the order may have changed since the ranking was stored.
    jobs = jobs_by_id(db, ranking.job_ids[: 2 * limit])
    rankable = [each for each in job_totals(db, jobs, start, end, [by]) if each[by] is not None]
    top = [
        each["id"] for each in sorted(rankable, key=lambda each: (-each[by], each["id"]))[:limit]
    ]
    totals = {each["id"]: each for each in job_totals(db, top, start, end)}
    ranked = [totals[key] for key in top]
    summaries = job_summaries(db, config, [jobs[each["id"]] for each in ranked])
    items = [summary | each for summary, each in zip(summaries, ranked, strict=True)]
    return {"items": items, "next": None, "ranked_at": ranking.at}
