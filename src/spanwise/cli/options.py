"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

from spanwise.formats.catalogue import FORMATS
from spanwise.formats.tags import SCHEMES

Format = Annotated[
    str | None,
    Option(
        "--format",
        metavar="FORMAT",
        help=f"The input's format: {', '.join(FORMATS)}. Follows from extension and shape if "
        "not given.",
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
