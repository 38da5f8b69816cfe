"""Plays the shop's past through Downriver's real stages, with their clock set back.

Evaluating after every run would take minutes. So the SLAs are checked each morning, and all stages
run only from a fault until its findings have resolved.
"""

from collections.abc import Callable
from datetime import datetime, timedelta

from sqlalchemy import Engine

from downriver.alerts.silences import add_silence
from downriver.checks.stage import check_due, schedule_checks
from downriver.config.model import Config
from downriver.demo.timetable import Shop
from downriver.findings.queries import open_findings
from downriver.ingest.intake.envelope import canonical_event
from downriver.ingest.log import event_log
from downriver.ingest.projector.batch import project_pending
from downriver.metrics.collect.stage import schedule_collection
from downriver.pipeline import ALERTING_STAGES

_DAY = timedelta(days=1)
_MORNING = timedelta(hours=8)
_BETWEEN_EVALUATIONS = timedelta(hours=2)
_SLAS_SINCE = timedelta(days=30)
# A run that starts this late may not have ended when the history does. It would then look stuck
# until the live shop sends its last event. The runs that are due in the morning take less.
_LEFT_TO_THE_LIVE_SHOP = timedelta(minutes=2)


class History:
    """Feeds the shop's past events to Downriver, and runs its stages at those past times."""

    def __init__(
        self, engine: Engine, config: Config, shop: Shop, pause: Callable[[], None]
    ) -> None:
        """Prepares the replay. `pause` is called between runs, and may raise to stop it."""
        self._engine, self._config, self._shop, self._pause = engine, config, shop, pause
        self._clock = shop.opened_at
        self._has_open_findings = False

    def play(self, now: datetime) -> None:
        """Plays everything from the shop's opening until `now`."""
        today = self._shop.midnight
        morning = today - _SLAS_SINCE + _MORNING
        self._advance_to(morning)
        with self._engine.begin() as db:
            slas_alone = self._config.model_copy(update={"contracts": (), "reconciliations": ()})
            schedule_checks(db, slas_alone, morning)
        while morning < today:
            self._advance_to(morning)
            self._project(morning)
            check_due(self._engine, self._config, morning)
            morning += _DAY
        self._advance_to(today)
        self._start_monitoring(today)
        self._advance_to(now - _LEFT_TO_THE_LIVE_SHOP)
        with self._engine.begin() as db:
            schedule_checks(db, self._config, now)
        self._run_stages(now)

    def _start_monitoring(self, at: datetime) -> None:
        """Starts the monitors, and adds a silence for the demo to show."""
        with self._engine.begin() as db:
            schedule_collection(db, self._config, at)
            add_silence(
                db,
                self._config,
                {"dataset": "shop.raw.invoices"},
                starts_at=at,
                ends_at=at + 2 * _DAY,
                comment="Suppliers are correcting last month's invoices.",
                created_by="finance",
            )

    def _advance_to(self, end: datetime) -> None:
        """Runs the shop's pipelines until `end`, and the stages wherever something is wrong."""
        for moment in self._shop.run_until(end):
            self._pause()
            if moment.is_unusual or (
                self._has_open_findings and moment.at - self._clock > _BETWEEN_EVALUATIONS
            ):
                self._run_stages(min(moment.at, end))
                # A fault where data lands shows only in a later run.
                self._has_open_findings |= moment.is_unusual

    def _run_stages(self, at: datetime) -> None:
        """Takes in the events up to a time, and runs the alerting stages until nothing is due."""
        self._project(at := max(at, self._clock))
        # The stages run a second time after `group_wait`, when the alerts become due.
        self._clock = at + self._config.alerts.group_wait
        for now in (at, self._clock):
            while sum(stage.run(self._engine, self._config, now) for stage in ALERTING_STAGES):
                self._pause()
        with self._engine.connect() as db:
            self._has_open_findings = bool(open_findings(db))

    def _project(self, at: datetime) -> None:
        """Writes the events up to a time to the log, and projects them."""
        entries = event_log.compress(
            [canonical_event(each).body for each in self._shop.events_until(at)]
        )
        with self._engine.begin() as db:
            if entries and (connection := db.connection.driver_connection):
                event_log.append(connection, entries)
        while project_pending(self._engine, at):
            pass
