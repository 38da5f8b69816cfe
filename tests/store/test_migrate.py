import importlib
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from sqlalchemy import text

import downriver
from downriver.errors import DownriverError
from downriver.store.columns import metadata
from downriver.store.database import open_engine
from downriver.store.migrate import migrate, require_current


def test_the_migrations_make_the_tables_that_the_code_declares(db):
    core = Path(downriver.__file__).parents[1]
    for file in core.rglob("tables.py"):
        importlib.import_module(".".join(file.relative_to(core).with_suffix("").parts))
    assert compare_metadata(MigrationContext.configure(db), metadata) == []


def test_an_unmigrated_database_says_what_to_run(warehouse_url):
    engine = open_engine(warehouse_url)
    with pytest.raises(DownriverError, match="downriver migrate"):
        require_current(engine)
    engine.dispose()


def test_a_database_from_a_newer_version_is_refused(engine, db):
    db.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(DownriverError, match="A newer Downriver"):
        migrate(engine)
