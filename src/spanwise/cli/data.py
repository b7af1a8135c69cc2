"""``spanwise data list`` and ``spanwise data get``: list and download public corpora."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from spanwise.cli.output import say
from spanwise.errors import ConfigError
from spanwise.extras import require

data = Typer(no_args_is_help=True, help="Fetch public corpora, as the recipes read them.")


@data.command("list")
def show() -> None:
    """Show the corpora, with their makers and terms."""
    from rich.console import Console
    from rich.table import Table

    from spanwise.integrations.corpora import catalogue

    table = Table.grid(padding=(0, 2))
    table.add_column(style="bold", no_wrap=True)
    for name, corpus in catalogue().items():
        table.add_row(name, f"{corpus.task}.\n[dim]By {corpus.credit}. {corpus.terms}.")
    Console().print(table)


@data.command()
def get(
    names: Annotated[list[str], Argument(metavar="NAME...", help="Corpora from data list.")],
    out: Annotated[
        Path, Option("--out", metavar="DIR", help="Each corpus becomes a folder in this one.")
    ] = Path("corpora"),
    mirror: Annotated[
        str | None,
        Option(metavar="URL", help="A server with OWNER/REPOSITORY/COMMIT/PATH, for GitHub's."),
    ] = None,
) -> None:
    """Download corpora, check their hashes, and print their folders."""
    require("data", "Fetching a corpus", "pooch")
    from spanwise.integrations.corpora import GITHUB, catalogue
    from spanwise.integrations.corpora.download import fetch
    from spanwise.views.progress import Bar

    corpora = catalogue()
    if unknown := [name for name in names if name not in corpora]:
        raise ConfigError(f"There is no corpus {unknown[0]!r}. Choose from: {', '.join(corpora)}.")
    for name in names:
        corpus, count = corpora[name], 0
        say(f"{name}: {corpus.task}.\nBy {corpus.credit}.\nTerms: {corpus.terms}.")
        with Bar(total=None, done=0, shown=True) as bar:
            for count, path in enumerate(fetch(corpus, out / name, mirror or GITHUB), 1):
                bar.update(count, name, path.name)
        total = sum(len(origin.files) for origin in corpus.origins)
        say(f"Fetched {count} of {total} files. All {total} are here, with the right hashes.")
        print(out / name, flush=True)
