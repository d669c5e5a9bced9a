"""The `offscope` program."""

import pkgutil
import sys
from importlib import import_module

import typer

from offscope.cli import commands
from offscope.cli.ending import exit_code_of

app = typer.Typer(
    help="offscope knows when a message is not for your bot.",
    epilog="Exit codes: 0 success; 1 a rejected message or an unmet --require; 2 an error.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for module in pkgutil.iter_modules(commands.__path__):
    app.command()(getattr(import_module(f"{commands.__name__}.{module.name}"), module.name))


@app.callback()
def _group() -> None:
    pass


def main() -> None:
    sys.exit(exit_code_of(app))
