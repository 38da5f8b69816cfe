"""A failure is not grouped before the datasets that it read have been evaluated."""

from datetime import timedelta

import pytest

from downriver.evaluator.stage import evaluate_due
from downriver.incidents.grouping import group_due
from downriver.lineage.attributes import EPOCH
from downriver.store import work
from downriver.store.work import Stage
from tests.support.events import at, dataset, run_event

AIRFLOW = "https://github.com/apache/airflow/tree/providers-openlineage/2.20.3"
SECOND = timedelta(seconds=1)
LEASES_ARE_OVER = at(10) + 2 * work.LEASE + SECOND


def runs(kind, minute, columns, **more):
    def run(job):
        read = [dataset(f"{job}_input", columns=columns)]
        return run_event(job, kind, at(minute), read, [f"{job}_output"], producer=AIRFLOW, **more)

    return [run("a"), run("b")]


@pytest.fixture
def inputs(platform):
    """The work keys of two tables, each of which is read by a job that has run well."""
    platform.send(runs("COMPLETE", 0, "id:int amount:numeric"))
    platform.work(at(1))
    return [f"dataset:{platform.dataset(f'{job}_input')['id']}" for job in "ab"]


def both_fail(platform):
    platform.send(runs("FAIL", 10, "id:int total:numeric", error="there is no column amount"))


def mark(platform, keys, when):
    """Replaces the keys' rows, as if the projector had marked them at this time."""
    with platform.engine.begin() as db:
        work.cancel(db, Stage.EVALUATE, keys)
        work.mark_due(db, Stage.EVALUATE, keys, when, urgent=keys)


def take_and_die(platform, keys, when, lease=work.LEASE):
    mark(platform, keys, EPOCH - SECOND)
    with platform.engine.begin() as db:
        assert work.take_lease(db, Stage.EVALUATE, when, len(keys), lease).keys == sorted(keys)


def causes(platform):
    return [each["root_cause"]["kind"] for each in platform.incidents()]


@pytest.mark.parametrize("taken", ["before the failures", "after the failures"])
def test_inputs_that_a_dead_worker_holds_do_not_make_an_outage(platform, inputs, taken):
    if taken == "before the failures":
        take_and_die(platform, inputs, at(10))
    both_fail(platform)
    if taken == "after the failures":
        take_and_die(platform, inputs, at(10))

    platform.work(at(10))
    assert causes(platform) == []
    platform.work(LEASES_ARE_OVER)
    assert causes(platform) == ["schema_change"] * 2


def test_failures_that_arrive_while_their_jobs_are_evaluated_do_not_make_an_outage(
    platform, inputs
):
    both_fail(platform)
    # The evaluator has read the clock, and sees failures that were projected just after that.
    mark(platform, inputs, at(10) + SECOND)
    evaluate_due(platform.engine, platform.config, at(10))
    group_due(platform.engine, platform.config, at(10) + SECOND)

    platform.work(LEASES_ARE_OVER)
    assert causes(platform) == ["schema_change"] * 2


def test_later_failures_on_the_same_inputs_do_not_hold_up_earlier_ones(platform, inputs):
    both_fail(platform)
    evaluate_due(platform.engine, platform.config, at(10))
    mark(platform, inputs, at(10) + SECOND)
    group_due(platform.engine, platform.config, at(10) + SECOND)
    assert causes(platform) == ["schema_change"] * 2


def test_an_input_that_is_never_evaluated_holds_up_a_failure_for_only_a_minute(platform, inputs):
    both_fail(platform)
    take_and_die(platform, inputs, at(10), lease=timedelta(days=1))
    platform.work(at(10))
    platform.work(at(11))
    assert causes(platform) == ["run_failed"]


def test_failures_downstream_wait_with_those_that_explain_them(platform, inputs):
    both_fail(platform)
    readers = [run_event(f"{job}_reader", "FAIL", at(10), [f"{job}_output"]) for job in "ab"]
    platform.send(readers)
    take_and_die(platform, inputs, at(10))

    platform.work(at(10))
    assert causes(platform) == []
    platform.work(LEASES_ARE_OVER)
    assert causes(platform) == ["schema_change"] * 2
    named = {
        f["job"]["name"] for each in platform.incidents() for f in each["findings"] if f["job"]
    }
    assert named == {"a", "b", "a_reader", "b_reader"}
