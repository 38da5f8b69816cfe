"""The part of the lineage graph that lies upstream of some findings."""

from collections.abc import Collection
from typing import NamedTuple

import networkx as nx
from sqlalchemy import Connection

from downriver.findings.model import Finding
from downriver.lineage.steps import Direction, edges_of_jobs, steps_from
from downriver.store.subjects import SubjectType


class Node(NamedTuple):
    """A job is two nodes, so that a path through it cannot join datasets that it keeps apart."""

    side: str
    id: str


def as_cause(finding: Finding) -> Node:
    is_job = finding.subject_type is SubjectType.JOB
    return Node("writes" if is_job else "data", finding.subject_id)


def as_symptom(finding: Finding) -> Node:
    is_job = finding.subject_type is SubjectType.JOB
    return Node("reads" if is_job else "data", finding.subject_id)


def upstream_subgraph(db: Connection, findings: Collection[Finding]) -> "nx.DiGraph[Node]":
    graph: nx.DiGraph[Node] = nx.DiGraph()
    graph.add_nodes_from(node for each in findings for node in (as_cause(each), as_symptom(each)))
    job_ids = {each.subject_id for each in findings if each.subject_type is SubjectType.JOB}
    for edge in edges_of_jobs(db, job_ids):
        if edge.input_id:
            graph.add_edge(Node("data", edge.input_id), Node("reads", edge.job_id))
    visited: set[str] = set()
    while frontier := {node.id for node in graph if node.side == "data"} - visited:
        visited |= frontier
        for step in steps_from(db, frontier, Direction.UPSTREAM):
            graph.add_edge(Node("writes", step.job_id), Node("data", step.near))
            if step.far:
                graph.add_edge(Node("data", step.far), Node("data", step.near))
    return graph
