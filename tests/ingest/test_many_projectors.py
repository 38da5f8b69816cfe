"""Projectors that prepare their batches at the same time write the graph that one alone would."""

import random
from unittest.mock import Mock

import pytest
from sqlalchemy import text

from benchmarks import platform as generated
from downriver.ingest.log import backlog, event_log
from downriver.ingest.projector import batch, rebuild
from downriver.ingest.projector import write as writing
from downriver.ingest.projector.prepare import decode, merge_ahead, prepare
from downriver.ingest.projector.rebuild_progress import current_progress
from downriver.lineage.attributes import Attributes
from downriver.lineage.write import edge_replay
from downriver.store import locks, work
from tests.support.dbt_builds import Build
from tests.support.events import at, run_event, shop_recording
from tests.support.graph import graph_in
from tests.support.random_events import random_events
from tests.support.seeds import seeds


def pending(platform, events):
    """Logs events, and returns them as a batch."""
    platform.post("/lineage/batch", events)
    with platform.engine.begin() as db:
        return backlog.claim(db, 10_000, 2**30)


def prepared_now(engine, events):
    with engine.begin() as db:
        decoded = decode(events)
        batch.record_builds(db, decoded)
        merge_ahead(db, prepared := prepare(db, decoded))
        return prepared


def write(engine, events, prepared):
    with engine.begin() as db:
        event_log.mark_projected(db, [each.id for each in events])
        batch.project(db, events, prepared)


def project_interleaved(platform, events, draw):
    """Prepares each batch while up to three earlier ones are still to be written."""
    waiting, prepared = pending(platform, events), []
    while waiting or prepared:
        if waiting and len(prepared) < draw.randint(1, 4):
            size = draw.choice([3, 10, 25])
            taken, waiting = waiting[:size], waiting[size:]
            prepared.append((taken, prepared_now(platform.engine, taken)))
        elif prepared:
            write(platform.engine, *prepared.pop(draw.randrange(len(prepared))))
    assert platform.get("/status")["set_aside"] == 0


def shop():
    names = ("airflow_a_healthy", "airflow_b_load_fails", "dbt_d_column_renamed_structured")
    return [event for name in names for event in shop_recording(name)]


@pytest.mark.parametrize("seed", seeds(12, quick=2))
@pytest.mark.slow
def test_batches_that_are_prepared_side_by_side_give_the_same_graph(platform, other, seed):
    draw = random.Random(seed)
    events = random_events(draw) if seed % 2 else shop()
    platform.send(events)
    if seed % 4 < 2:
        draw.shuffle(events)

    project_interleaved(other, events, draw)

    assert graph_in(other.engine) == graph_in(platform.engine)


def test_of_an_outdated_batch_only_the_shared_run_is_extracted_again(platform, monkeypatch):
    start, *rest = pending(
        platform,
        [
            run_event("load", "START", at(0), inputs=["a"], run="shared"),
            run_event("load", "COMPLETE", at(1), outputs=["b"], run="shared"),
            run_event("other", inputs=["c"], outputs=["d"]),
        ],
    )
    first, second = prepared_now(platform.engine, [start]), prepared_now(platform.engine, rest)
    decoded_again = []
    for module in (batch, writing):
        monkeypatch.setattr(module, "decode", lambda it: decoded_again.extend(it) or decode(it))

    write(platform.engine, [start], first)
    write(platform.engine, rest, second)

    assert decoded_again == rest[:1]
    assert platform.edges() == {("a", "b"), ("c", "d")}


def test_edges_and_attributes_are_worked_out_under_the_lock_only_where_they_changed(
    platform, monkeypatch
):
    def night(job, day, read):
        return run_event(job, when=at(days=day), inputs=[read], outputs=[f"{job} out"])

    platform.send(night("alone", 0, "a"), night("both", 0, "b"))
    early, *rest = pending(
        platform, [night("both", 1, "c"), night("both", 2, "b"), night("alone", 2, "a")]
    )
    first, second = prepared_now(platform.engine, [early]), prepared_now(platform.engine, rest)
    write(platform.engine, [early], first)
    replayed, merged = Mock(wraps=edge_replay._replay), []
    merge = Attributes._merge
    monkeypatch.setattr(edge_replay, "_replay", replayed)
    monkeypatch.setattr(Attributes, "_merge", lambda *it: merged.append(it[1]) or merge(*it))

    write(platform.engine, rest, second)

    assert [call.args[0] for call in replayed.mock_calls] == merged == [platform.job("both")["id"]]
    assert platform.edges() == {("a", "alone out"), ("b", "both out"), ("c", "both out")}


def test_projectors_claim_different_events_and_a_dead_ones_are_claimed_again(platform, engine):
    platform.context.log.append([b"%d" % number for number in range(700)])

    with engine.begin() as first, engine.begin() as second:
        claimed = [{each.id for each in backlog.claim(db, 500, 2**30)} for db in (first, second)]
        assert batch.project_pending(engine) == 0

    assert all(claimed)
    assert sum(map(len, claimed)) == len(set.union(*claimed)) == 700
    with engine.begin() as third:
        assert {each.id for each in backlog.claim(third, 500, 2**30)} == claimed[0]


@pytest.fixture
def first_event_is_claimed(platform, engine):
    """Logs events behind one that another projector has claimed, and yields that one's state."""
    with engine.connect() as holder:

        def log(earlier, later):
            platform.post("/lineage/batch", earlier)
            claimed = backlog.claim(holder, 500, 2**30)
            with engine.begin() as db:
                db.execute(text("SELECT setval(pg_get_serial_sequence('events', 'id'), 1000)"))
            platform.post("/lineage/batch", later)
            return holder, claimed

        yield log


def test_a_batch_is_written_after_those_before_it(platform, engine, first_event_is_claimed):
    holder, claimed = first_event_is_claimed([run_event("a", outputs=["a"])], [run_event("b")])

    def finish_the_earlier_batch():
        assert platform.items("/jobs") == []
        event_log.mark_projected(holder, [each.id for each in claimed])
        batch.project(holder, claimed)
        holder.commit()
        return True

    assert batch.project_pending(engine) == 0
    assert batch.project_pending(engine, keep_waiting=finish_the_earlier_batch) == 1
    assert platform.names("/jobs") == ["a", "b"]


def test_a_batch_gives_way_to_the_events_of_a_dead_projector(engine, first_event_is_claimed):
    holder, _ = first_event_is_claimed([run_event("a")], [run_event("b")])

    assert batch.project_pending(engine, keep_waiting=lambda: not holder.rollback()) == 0
    assert batch.project_pending(engine) == 2


def test_a_new_dbt_schema_is_recorded_after_those_before_it(engine, db, first_event_is_claimed):
    holder, claimed = first_event_is_claimed(
        Build(at(0)).events(), Build(at(60), schema="ada").events()
    )

    def schemas_after_a_try():
        assert batch.project_pending(engine) == 0
        return db.scalars(text("SELECT name FROM dbt_schemas")).all()

    assert schemas_after_a_try() == []
    backlog.mark_recorded(holder, claimed)
    assert "shop.ada" in schemas_after_a_try()


def test_dbt_events_are_prepared_while_another_projector_writes(platform, engine, monkeypatch):
    platform.post("/lineage/batch", Build(at(0)).events())
    prepared = []
    monkeypatch.setattr(batch, "prepare", lambda *it: prepared.append(prepare(*it)) or prepared[-1])
    with engine.begin() as writer:
        locks.hold(writer, locks.Lock.GRAPH)
        assert batch.project_pending(engine) == 0

    assert prepared[0].extract.runs


def test_a_schema_outside_production_is_recorded_only_under_the_graphs_lock(platform, engine, db):
    Build(at(0)).upload(platform)
    before = db.execute(text("SELECT * FROM dbt_schemas")).all()
    platform.post("/lineage/batch", Build(at(60), schema="ada").events())
    with engine.begin() as writer:
        locks.hold(writer, locks.Lock.GRAPH)
        assert batch.project_pending(engine) == 0

    assert db.execute(text("SELECT * FROM dbt_schemas")).all() == before


def test_a_batch_that_a_rebuild_took_meanwhile_is_given_up(platform, engine):
    platform.post("/lineage", run_event("load", inputs=["a"], outputs=["b"]))
    with engine.connect() as holder:
        locks.hold(holder, locks.Lock.GRAPH)

        def rebuild_instead():
            holder.rollback()
            return rebuild.rebuild(engine)

        assert batch.project_pending(engine, keep_waiting=rebuild_instead) == 0

    status = platform.get("/status")
    assert (status["events"], status["backlog"], platform.edges()) == (1, 0, {("a", "b")})


@pytest.mark.slow
def test_a_rebuild_in_several_processes_gives_the_same_graph_and_shows_its_progress(
    platform, database_url, monkeypatch
):
    platform.send(list(generated.events(100, days=[1, 0])), shop())
    before, total, seen, written = (
        graph_in(platform.engine),
        platform.get("/status")["events"],
        [],
        [],
    )
    monkeypatch.setattr(rebuild, "_BATCH_EVENTS", 75)
    monkeypatch.setattr(rebuild, "_WORTH_PROCESSES", 1)
    bring_up_to_date = batch.bring_up_to_date
    monkeypatch.setattr(
        batch,
        "bring_up_to_date",
        lambda *given: written.append(bring_up_to_date(*given)) or written[-1],
    )

    rebuild.rebuild(platform.engine, database_url, lambda _: seen.append(platform.get("/rebuild")))

    assert graph_in(platform.engine) == before
    assert sum(map(bool, written)) > len(seen) / 2
    assert seen[0] == {"running": {"done": 75, "total": total}}
    with platform.engine.connect() as db:
        assert current_progress(db) is None


def test_a_failure_is_evaluated_before_all_that_waits(platform):
    platform.send([run_event(f"job {number}", outputs=[f"t{number}"]) for number in range(5)])
    platform.send(run_event("broken", "FAIL"))

    with platform.engine.begin() as db:
        first, second = (
            work.take_lease(db, work.Stage.EVALUATE, at(days=9999), 200, work.LEASE)
            for _ in range(2)
        )

    assert first.keys == [f"job:{platform.job('broken')['id']}"]
    assert (first.is_urgent, second.is_urgent, len(second.keys)) == (True, False, 10)


@pytest.mark.parametrize(("others", "taken"), [(2, 3), (3, 1)])
def test_a_stage_returns_after_urgent_work_only_if_much_else_waits(engine, others, taken):
    with engine.begin() as db:
        keys = ["urgent", *map(str, range(others))]
        work.mark_due(db, work.Stage.EVALUATE, keys, urgent=["urgent"])

    assert work.drain(engine, work.Stage.EVALUATE, lambda *_: {}, batch=3) == taken
