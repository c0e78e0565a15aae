"""The program. Each command imports what it needs as it runs, so that `--help` is instant."""

import gc
import sys
from importlib import import_module
from typing import Annotated

import typer

import skewkit as sk
from skewkit.cli.options import option

COMMANDS = ("analyze", "normality", "fit", "compare", "regress", "krige", "forecast", "predict")

app = typer.Typer(
    help="Test, fit, rank and predict with models for skewed, heavy-tailed and multimodal data.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for name in COMMANDS:
    app.command(name)(getattr(import_module(f"skewkit.cli.{name}"), name))


@app.callback(invoke_without_command=True)
def _version(
    version: Annotated[bool, option("--version", help="Print the version.")] = False,
) -> None:
    if version:
        print(f"skewkit {sk.__version__}")
        raise typer.Exit


def main() -> None:
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    # Imports and compilation make millions of lasting objects, which are not worth searching for
    # cycles, either as they pile up or at exit.
    gc.set_threshold(200_000, 20, 100)
    try:
        app()
    finally:
        gc.freeze()
