"""The sections that declare checks: `contracts`."""

from typing import TYPE_CHECKING

from downriver.config.fields import Names, Problems, Section

if TYPE_CHECKING:
    from downriver.config.model import Config


class CheckSections(Section):
    contracts: Names = ()


def check_problems(config: "Config") -> Problems:
    for index, pattern in enumerate(config.contracts):
        if not config.files(pattern):
            yield ("contracts", index), f"no file matches {pattern!r}"
