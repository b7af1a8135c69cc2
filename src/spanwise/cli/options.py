"""The command-line options that several subcommands share."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Option

from spanwise.documents import TEXT_FORMATS
from spanwise.formats.catalogue import READABLE
from spanwise.formats.tokens.tags import SCHEMES

Format = Annotated[
    str | None,
    Option(
        "--format",
        metavar="FORMAT",
        help=f"The input's format: {', '.join(READABLE)}. Follows from extension and shape if "
        "not given.",
    ),
]
TextFiles = Annotated[
    list[Path] | None,
    Argument(
        help="Folders, text, tables, JSON, mail or documents. Standard input if none.",
        show_default=False,
    ),
]
TextFormat = Annotated[
    str | None,
    Option(
        "--format",
        metavar="NAME",
        help=f"The input's format: {', '.join(TEXT_FORMATS)}, or one of labelled data. Follows "
        "from the extension if not given.",
    ),
]
TextColumn = Annotated[
    list[str] | None,
    Option(
        "--text-column",
        metavar="NAME",
        help="The column or key that holds the text, if it is not 'text'. May be repeated.",
    ),
]
Per = Annotated[
    str | None,
    Option(
        "--per",
        metavar="line|paragraph|file",
        help="What makes one document in plain text. If not given: a file in a folder, or else a "
        "line.",
    ),
]
Boundaries = Annotated[
    str | None,
    Option(
        "--boundaries",
        metavar="NAME",
        help="What no span may cross: sentences, lines (of lists, signatures and tables), "
        "paragraphs or none. Follows from the model's training data if not given.",
    ),
]
Grain = Annotated[
    str,
    Option(
        "--grain",
        metavar="fine|ordinary",
        help="For a model with two grains of words, such as zh: the fine ones with entities, or "
        "the longer ones alone.",
    ),
]
Encoding = Annotated[
    str, Option("--encoding", metavar="NAME", help="The input's encoding, such as gb18030.")
]
Column = Annotated[
    int | None,
    Option("--column", metavar="N", help="The tag column of CoNLL files: from 1, or -1 for last."),
]
Entities = Annotated[
    Path | None,
    Option("--entities", metavar="FILE", help="Lay this file's entities over the same sentences."),
]
SkipBadSpans = Annotated[
    bool, Option("--skip-bad", help="List the spans that do not fit their text, and go on.")
]
DevEntities = Annotated[
    Path | None,
    Option("--dev-entities", metavar="FILE", help="Lay this file's entities over --dev."),
]
Scheme = Annotated[
    str, Option("--scheme", metavar="NAME", help=f"The output's tags: {', '.join(SCHEMES)}.")
]
Output = Annotated[
    Path | None,
    Option("--output", "-o", metavar="FILE", help="Write here, and not to standard output."),
]
Threads = Annotated[
    int | None,
    Option("--threads", min=1, metavar="N", help="Threads to use. All usable cores if not given."),
]
Device = Annotated[
    str | None, Option("--device", metavar="NAME", help="Where the model runs: cpu or cuda.")
]
Model = Annotated[
    str, Option("--model", "-m", metavar="MODEL", help="en, zh, assistant, a folder or a Hub id.")
]
Out = Annotated[Path, Option("--out", metavar="DIR", help="The model folder to make.")]
Overwrite = Annotated[
    bool, Option("--overwrite", help="Replace the model at --out once the new one is whole.")
]
Dev = Annotated[
    Path | None,
    Option(
        "--dev",
        metavar="DATA",
        help="Data to choose the best epoch on. Else some is held out, if there is enough.",
    ),
]
Config = Annotated[
    Path | None,
    Option("--config", metavar="FILE", help="A TOML file of settings. Flags take precedence."),
]
Epochs = Annotated[
    int | None,
    Option(
        "--epochs",
        metavar="N",
        help="Run all N. If not given, length and early stopping suit the data's size.",
    ),
]
Seed = Annotated[int | None, Option("--seed", metavar="N", help="The random seed; 0 by default.")]
Resume = Annotated[bool, Option("--resume", help="Continue an unfinished run.")]


def passed_on(context: Context, *but: str) -> dict[str, Any]:
    """A command's parameters, for the function that has keywords of the same names."""
    return {name: value for name, value in context.params.items() if name not in but}
