"""The ``spanwise`` command: its entry point, and the list of its subcommands."""

from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from spanwise import __version__
from spanwise.cli.check import check
from spanwise.cli.convert import convert
from spanwise.cli.data import data
from spanwise.cli.distill import distill
from spanwise.cli.evaluate import evaluate
from spanwise.cli.export import export
from spanwise.cli.messages import plain_messages
from spanwise.cli.redact import redact
from spanwise.cli.restore import restore
from spanwise.cli.serve import serve
from spanwise.cli.suggest import suggest
from spanwise.cli.tag import tag
from spanwise.cli.train import train


class _Commands(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        with plain_messages():
            return super().invoke(ctx)


app = typer.Typer(
    cls=_Commands, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False
)
app.command("train")(train)
app.command("tag")(tag)
app.command("suggest")(suggest)
app.command("redact")(redact)
app.command("restore")(restore)
app.command("eval")(evaluate)
app.command("convert")(convert)
app.command("check")(check)
app.command("serve")(serve)
app.command("export")(export)
app.command("distill")(distill)
app.add_typer(data, name="data")


def _show_version(asked: bool) -> None:
    if asked:
        print(f"spanwise {__version__}")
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
