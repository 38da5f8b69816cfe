"""Who says that they own a dataset, job or consumer. `owners` decides between the claims."""

from collections.abc import Collection, Mapping
from enum import StrEnum

from sqlalchemy import Connection

from downriver.lineage.tables import owner_claims
from downriver.store import bulk
from downriver.store.columns import among


class ClaimOrigin(StrEnum):
    CONFIGURATION = "configuration"
    CONTRACT = "contract"
    # An ownership facet, or a dbt manifest, which arrives as one.
    FACET = "facet"
    # The bare name of a dbt group.
    GROUP = "group"
    # No owner: a contract's consumer, who is told as affected.
    CONTRACT_CONSUMER = "contract_consumer"


def set_claims(db: Connection, origin: ClaimOrigin, claims: Mapping[str, Collection[str]]) -> None:
    """Sets one origin's claims on these subjects. An empty list withdraws a claim."""
    if withdrawn := [subject for subject, owners in claims.items() if not owners]:
        of_subjects = among(owner_claims.c.subject_id, withdrawn)
        db.execute(owner_claims.delete().filter_by(origin=origin).where(of_subjects))
    rows = [
        {"subject_id": subject, "origin": origin, "owners": list(owners)}
        for subject, owners in sorted(claims.items())
        if owners
    ]
    bulk.upsert(db, owner_claims, rows)


def replace_claims(
    db: Connection, origin: ClaimOrigin, claims: Mapping[str, Collection[str]]
) -> None:
    """Sets one origin's claims, and withdraws all its others."""
    others = ~among(owner_claims.c.subject_id, claims)
    db.execute(owner_claims.delete().filter_by(origin=origin).where(others))
    set_claims(db, origin, claims)
