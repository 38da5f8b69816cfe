import importlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import inspect, text

import downriver
from downriver.errors import DownriverError
from downriver.store import locks
from downriver.store.columns import metadata
from downriver.store.database import open_engine
from downriver.store.migrate import migrate, require_current, revisions, scripts
from tests.support.programs import eventually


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


def test_revisions_follow_the_order_of_their_files():
    chain = [script.revision for script in ScriptDirectory(str(scripts())).walk_revisions()]
    assert chain[::-1] == revisions()


def test_of_several_at_once_one_migrates_and_all_succeed(warehouse_url):
    engine = open_engine(warehouse_url)
    with ThreadPoolExecutor(3) as pool:
        with engine.begin() as db:
            locks.hold(db, locks.Lock.MIGRATE)
            runs = [pool.submit(migrate, engine) for _ in range(3)]
            waiting = text("SELECT count(*) FROM pg_locks WHERE NOT granted")
            eventually(lambda: db.scalar(waiting) == 3, "all to wait for the lock")
        assert [run.result() for run in runs] == [None] * 3
    require_current(engine)
    engine.dispose()


def test_a_migration_gives_up_on_a_table_that_is_in_use(warehouse_url, monkeypatch):
    monkeypatch.setattr("downriver.store.migrate._LOCK_TIMEOUT_SECONDS", 0.05)
    engine = open_engine(warehouse_url)
    with engine.connect() as other:
        other.execute(text("CREATE TABLE alerts ()"))
        with pytest.raises(DownriverError, match="nothing was changed"):
            migrate(engine)
    assert inspect(engine).get_table_names() == []
    engine.dispose()
