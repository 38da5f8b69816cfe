"""An SLA's violations are its findings, open and resolved."""

from sqlalchemy import Connection, select

from downriver.findings.model import Kind
from downriver.findings.queries import StoredFinding, findings_by_id
from downriver.findings.tables import findings
from downriver.store.paging import Page, Window, fetch_page


def breaches_of(
    db: Connection, dataset: str | None, rule_prefix: str, window: Window
) -> Page[StoredFinding]:
    """Newest first."""
    query = (
        select(findings.c.id)
        .filter_by(subject_id=dataset, kind=Kind.SLA_BREACHED)
        .where(findings.c.rule.startswith(rule_prefix, autoescape=True))
    )
    page = fetch_page(db, query, [findings.c.id], window, descending=True)
    return Page(findings_by_id(db, [row.id for row in page.items])[::-1], page.next)
