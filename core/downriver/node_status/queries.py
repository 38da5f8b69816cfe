"""Works out the present status of datasets, jobs and consumers."""

from collections.abc import Collection, Mapping

from sqlalchemy import Connection

from downriver.findings.model import Health
from downriver.lineage.consumers import inputs_by_consumer
from downriver.node_status.model import ImpactState, NodeStatus, status_from, worst_state
from downriver.store.lookup import ANY_ID, ids_as_text, narrowed, rows_of

# A row of release 0.1.0 has no state until its incident is assessed, but is at risk at the least.
_REACHED = f"""
    SELECT coalesce(state, '{ImpactState.AT_RISK}'), {ids_as_text("subject_id")}
    FROM incident_reach WHERE subject_id = {ANY_ID} GROUP BY 1"""


def statuses_of(
    db: Connection, health: Mapping[str, Health], consumer_ids: Collection[str] = ()
) -> dict[str, NodeStatus]:
    """Returns the status of each dataset and job whose health is given, and of each consumer."""
    states = _worst_states(db, health)
    # Most nodes are reached by no incident, and an impact asks for tens of thousands.
    unreached = {each: status_from(each, None) for each in Health}
    found = {key: unreached[each] for key, each in health.items()}
    found |= {key: status_from(health[key], state) for key, state in states.items()}
    return found | consumer_statuses(db, consumer_ids)


def consumer_statuses(db: Connection, ids: Collection[str]) -> dict[str, NodeStatus]:
    """Returns each consumer's status, which is the worst state of the datasets that it reads."""
    inputs = inputs_by_consumer(db, ids)
    states = _worst_states(db, set().union(*inputs.values()))
    return {key: status_from(None, state_of_reader(read, states)) for key, read in inputs.items()}


def state_of_reader(
    inputs: Collection[str], states: Mapping[str, ImpactState]
) -> ImpactState | None:
    """Returns the state of a consumer that reads these datasets."""
    return worst_state(states[each] for each in inputs if each in states)


def _worst_states(db: Connection, ids: Collection[str]) -> dict[str, ImpactState]:
    """Returns the worst state of those datasets and jobs that an unresolved incident reaches."""
    by_state = dict(rows_of(db, _REACHED, narrowed(db, ids, "incident_reach", "subject_id")))
    return {
        key: state for state in reversed(ImpactState) for key in by_state.get(state, "").split()
    }
