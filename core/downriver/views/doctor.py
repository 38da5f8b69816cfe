"""The blind spots of the graph, and what to do about each."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import Any

import msgspec
from sqlalchemy import Connection

from downriver.config.model import Config
from downriver.ingest import log
from downriver.ingest.senders import silent_since
from downriver.lineage.blind_spots import SplitDatabase, split_databases, unread_sql, without_writer
from downriver.lineage.datasets import Dataset, list_datasets
from downriver.lineage.owners import Owners
from downriver.store.paging import Window

# Longer than a weekend, so that a weekday-only producer is not reported on Sunday.
SILENT_AFTER = timedelta(days=3)


def blind_spots(db: Connection, config: Config, now: datetime, limit: int) -> dict[str, Any]:
    def section(items: Sequence[Any], total: int | None = None) -> dict[str, Any]:
        return {"items": [item._asdict() for item in items[:limit]], "total": total or len(items)}

    split = split_databases(db)
    set_aside = log.set_aside_page(db, Window(limit)).items
    return {
        "split_databases": section(split),
        "aliases_to_add": _alias_lines(split, config),
        "unowned_datasets": section(list(_unowned(db, config))),
        "unwritten_datasets": section(without_writer(db)),
        "silent_producers": section(silent_since(db, now - SILENT_AFTER)),
        "unread_sql": section(unread_sql(db)),
        "set_aside_events": section(set_aside, log.counts(db)["set_aside"]),
    }


def _alias_lines(split: Sequence[SplitDatabase], config: Config) -> str | None:
    """The whole `aliases` section as it should be, so that it can replace the present one."""
    if not split:
        return None
    aliases = {main: list(others) for main, others in config.aliases.items()}
    for each in split:
        aliases.setdefault(each.main, []).extend([each.other, *aliases.pop(each.other, [])])

    def quoted(value: Any) -> str:
        return msgspec.json.encode(value).decode()

    lines = [f"  {quoted(main)}: {quoted(others)}" for main, others in aliases.items()]
    return "\n".join(["aliases:", *lines])


def _unowned(db: Connection, config: Config) -> Iterator[Dataset]:
    owners, window = Owners(db, config), Window(5000)
    while True:
        page = list_datasets(db, window)
        ownership = owners.of_datasets([dataset.id for dataset in page.items])
        yield from (dataset for dataset in page.items if not ownership[dataset.id].names)
        if page.next is None:
            return
        window = Window(window.limit, page.next)
