"""What makes ingest fast, held by counting statements and rows."""

from collections import Counter
from contextlib import contextmanager
from types import SimpleNamespace

import pytest
from sqlalchemy import event, text

from benchmarks import platform as generated
from downriver.ingest.extract import attributes
from downriver.ingest.extract.batch import Extract
from downriver.ingest.extract.facets import Schema
from downriver.ingest.log import backlog
from downriver.ingest.projector import new_lineages
from downriver.ingest.projector.batch import project, project_pending
from downriver.ingest.projector.loop import _wait_for_events
from tests.support.events import at, dataset, job_event, run_event


@contextmanager
def recorded(engine):
    """Each statement, with the number of rows that it returned or changed."""
    statements = []

    def note(_connection, cursor, statement, *_):
        statements.append((" ".join(statement.split()), cursor.rowcount))

    event.listen(engine, "after_cursor_execute", note)
    yield statements
    event.remove(engine, "after_cursor_execute", note)


def projecting(platform, datasets, day, **options):
    platform.post("/lineage/batch", list(generated.events(datasets, [day], **options)))
    with recorded(platform.engine) as statements:
        project_pending(platform.engine)
    assert platform.get("/status")["backlog"] == 0
    # Claiming takes two statements for each block of events, of which a batch has a few at most.
    return [each for each in statements if "FROM pending_events" not in each[0]]


def test_the_statements_of_a_batch_do_not_grow_with_it(platform):
    projecting(platform, 100, day=1, first_domain=9)
    small = projecting(platform, 100, day=1), projecting(platform, 100, day=0)
    large = [projecting(platform, 400, day, first_domain=1) for day in (1, 0)]
    assert [len(each) for each in large] == [len(each) for each in small]


def test_a_repeating_job_is_not_parsed_again_and_rewrites_no_lineage(platform, db, monkeypatch):
    def versions():
        tables = ("datasets", "jobs", "edges", "shapes", "documents", "schema_versions")
        return {t: db.scalars(text(f"SELECT xmin::text FROM {t} ORDER BY 1")).all() for t in tables}

    projecting(platform, 100, day=1)
    before = versions()
    for way in ("submit_calls", "compute_lineage"):
        monkeypatch.setattr(new_lineages, way, lambda _: pytest.fail("It was worked out again."))
    projecting(platform, 100, day=0)
    assert versions() == before
    assert all(before.values())


def test_the_sql_of_runs_is_parsed_while_events_are_extracted_and_none_twice(platform, monkeypatch):
    steps = []
    submit_calls, add_events = new_lineages.submit_calls, Extract.add_events

    def submit(calls):
        steps.append([call.args[0].sql.query for call in calls])
        return submit_calls(calls)

    def extract_events(extract, events):
        steps.append("events are extracted")
        add_events(extract, events)

    monkeypatch.setattr(new_lineages, "submit_calls", submit)
    monkeypatch.setattr(Extract, "add_events", extract_events)
    platform.send(
        job_event("declared", outputs=["b"], sql="select x from a"),
        run_event("ran", outputs=["d"], sql="select x from c"),
    )
    assert steps == [["select x from c"], "events are extracted", ["select x from a"]]
    assert platform.edges() == {("a", "b"), ("c", "d")}


@pytest.mark.slow
def test_the_rows_of_a_day_do_not_grow_with_history(platform):
    def rows(day):
        return sum(count for _, count in projecting(platform, 100, day))

    platform.send(list(generated.events(100, days=range(13, 17))))
    early = rows(day=12)
    platform.send(list(generated.events(100, days=range(1, 12))))
    assert rows(day=0) == early


def test_misleading_statistics_do_not_make_it_read_every_edge(platform, engine, db):
    def wide(job):
        return run_event(job, inputs=[f"{job}{number}" for number in range(300)], outputs=[job])

    # All edges have one output, so the planner expects to meet any output's at once.
    platform.send(wide("first"))
    db.execute(text("ANALYZE"))
    platform.post("/lineage", wide("second"))
    scanned = text("SELECT seq_tup_read FROM pg_stat_xact_user_tables WHERE relname = 'edges'")
    with engine.begin() as projecting:
        project(projecting, backlog.claim(projecting, 1, 2**20))
        assert projecting.scalar(scanned) == 0


def test_facets_that_a_batch_repeats_are_read_once(platform, monkeypatch):
    read = Counter()
    monkeypatch.setattr(attributes, "_collect_facets", lambda subject, *_: read.update([subject]))
    shared = dataset("shared", columns="id", owner="ann")
    platform.send([run_event(f"job {n}", when=at(n), inputs=[shared]) for n in range(5)])
    assert read[platform.dataset("shared")["id"]] == 1


@pytest.mark.parametrize(("width", "parses"), [(3, 1), (300, 2)])
def test_a_small_schema_is_parsed_once_and_a_large_one_once_in_a_batch(
    platform, monkeypatch, width, parses
):
    parsed, flattened = [], Schema.flattened
    monkeypatch.setattr(Schema, "flattened", lambda self: parsed.append(self) or flattened(self))
    table = dataset("t", columns=" ".join(f"parsed_once_{n}" for n in range(width)))
    for day in (0, 1):
        platform.send([run_event(job, when=at(days=day), outputs=[table]) for job in "ab"])
    assert len(parsed) == parses


@pytest.mark.parametrize(
    ("arriving", "looks", "pending"),
    [([], 12, False), ([1], 2, True), ([1, 1, 1], 4, True), ([1] * 20, 12, True), ([500], 1, True)],
)
def test_the_projector_waits_only_while_a_small_batch_grows(platform, arriving, looks, pending):
    pauses = []

    def pause(seconds):
        for size in arriving[len(pauses) : len(pauses) + 1]:
            platform.context.log.append([b"%d %d" % (len(pauses), n) for n in range(size)])
        pauses.append(seconds)

    assert bool(_wait_for_events(platform.engine, SimpleNamespace(wait=pause))) is pending
    assert len(pauses) == looks
