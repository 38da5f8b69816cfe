"""Brings the database to this version's schema."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, Engine

from downriver.errors import DownriverError
from downriver.store import locks


def migrate(engine: Engine) -> None:
    with engine.begin() as db:
        locks.hold(db, locks.Lock.MIGRATE)
        _stored_revision(db)
        command.upgrade(alembic_config(db), "head")


def require_current(engine: Engine) -> None:
    with engine.connect() as db:
        if _stored_revision(db) != ScriptDirectory(_scripts()).get_current_head():
            raise DownriverError("The database's schema is behind. Run `downriver migrate` first.")


def alembic_config(db: Connection) -> Config:
    config = Config(attributes={"connection": db})
    config.set_main_option("script_location", _scripts().replace("%", "%%"))
    return config


def _stored_revision(db: Connection) -> str | None:
    stored = MigrationContext.configure(db).get_current_revision()
    known = {script.revision for script in ScriptDirectory(_scripts()).walk_revisions()}
    if stored is not None and stored not in known:
        raise DownriverError(
            f"A newer Downriver migrated this database (to revision {stored}). Upgrade this one."
        )
    return stored


def _scripts() -> str:
    in_wheel = Path(__file__).with_name("migrations")
    return str(in_wheel if in_wheel.is_dir() else Path(__file__).parents[3] / "migrations")
