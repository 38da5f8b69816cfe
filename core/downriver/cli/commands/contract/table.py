"""Results as a table for people."""

import sys
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from downriver.contracts.check import Outcome
from downriver.contracts.report.text import printable, tally
from downriver.contracts.runs import FileRun

_STYLES = {
    Outcome.FAILED: "bold red",
    Outcome.ERROR: "bold magenta",
    Outcome.WARNING: "yellow",
    Outcome.PASSED: "green",
    Outcome.SKIPPED: "dim",
}


def print_table(
    headings: Sequence[str], rows: Iterable[Sequence[str | Text]], title: str | None = None
) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, show_header=bool(headings))
    for heading in headings:
        table.add_column(_text(heading), overflow="fold")
    for row in rows:
        table.add_row(*map(_text, row))
    # A log has no width, and a message that is not wrapped can be searched for.
    console = Console(width=None if sys.stdout.isatty() else 400, highlight=False)
    if title:
        console.print(Text(printable(title), "bold"))
    with console.capture() as captured:
        console.print(table)
    sys.stdout.write("".join(f"{line.rstrip()}\n" for line in captured.get().splitlines()) + "\n")


def print_results(runs: Sequence[FileRun], *, passed_too: bool) -> None:
    for run in runs:
        shown = [each for each in run.results if passed_too or each.outcome is not Outcome.PASSED]
        # The worst last, where the eye ends up.
        shown.sort(key=lambda each: -list(Outcome).index(each.outcome))
        rows: list[list[str | Text]] = [
            [Text(r.outcome, _STYLES[r.outcome]), str(r.check.table or ""), r.check.name, r.message]
            for r in shown
        ]
        if rows:
            print_table(["Result", "Table", "Check", "Details"], rows, str(run.path))
        for result in shown:
            if sample := result.sample:
                cells = [["NULL" if c is None else str(c) for c in row] for row in sample.rows]
                print_table(sample.columns, cells, f"Rows that break {result.check.name}")
    if results := [result for run in runs for result in run.results]:
        print(tally(results))


def _text(cell: str | Text) -> Text:
    return cell if isinstance(cell, Text) else Text(printable(cell))
