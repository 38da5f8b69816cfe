"""Options that several commands share."""

from pathlib import Path

import click

config_option = click.option(
    "--config",
    "config_file",
    type=click.Path(path_type=Path),
    help="Default: DOWNRIVER_CONFIG, or ./downriver.yml if it is there.",
)
