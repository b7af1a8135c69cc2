"""The check that every list of words needs: a vocabulary, a lexicon or a dictionary."""

from collections.abc import Sequence

import regex

from spanwise.errors import DataError, Source, quote

_SPREADSHEET = regex.compile(r'^[^\t]+[,;][^\t ][^\t]*$|^".*"$')


def refuse_spreadsheet(
    lines: Sequence[tuple[str, Source]], escape: str = "", separator: str = "tab"
) -> None:
    """A list that was saved as CSV would be read as long entries that match nothing."""
    odd = [(text, source) for text, source in lines if _SPREADSHEET.search(text)]
    if 2 * len(odd) > len(lines):
        raise DataError(
            f"Most lines have commas, semicolons or quotes, as in {quote(odd[0][0], 40)}. Part the "
            f"fields with {separator}s, and leave them unquoted.{escape}",
            odd[0][1],
        )
