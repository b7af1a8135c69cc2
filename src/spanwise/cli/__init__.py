"""The ``spanwise`` command."""

from importlib.metadata import PackageNotFoundError, version
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from spanwise.cli.convert import convert
from spanwise.cli.evaluate import evaluate
from spanwise.cli.messages import plain_messages


class _Commands(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        with plain_messages():
            return super().invoke(ctx)


app = typer.Typer(
    cls=_Commands, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False
)
app.command("eval")(evaluate)
app.command("convert")(convert)


def _show_version(asked: bool) -> None:
    if asked:
        try:
            print(f"spanwise {version('spanwise')}")
        except PackageNotFoundError:
            print("spanwise (a source tree that is not installed)")
        raise typer.Exit


@app.callback()
def _options(
    _version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Cut text into labelled spans: entities, slots, chunks, words and phrases."""


def main() -> None:
    app(prog_name="spanwise")
