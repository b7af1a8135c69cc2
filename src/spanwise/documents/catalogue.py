"""The formats of documents: their names, their extensions and the classes that read them."""

from importlib import import_module
from pathlib import PurePath
from typing import TYPE_CHECKING, NamedTuple

from spanwise.documents.mail import maildir

if TYPE_CHECKING:
    from spanwise.documents.base import Input


class Reader(NamedTuple):
    """A module of this package, which is imported only when needed, and a class in it."""

    module: str
    name: str
    suffixes: tuple[str, ...]


READERS = {
    "text": Reader("plain", "PlainText", ()),
    "json": Reader("records", "Json", (".json",)),
    "jsonl": Reader("records", "Json", (".jsonl", ".ndjson", ".jsonlines")),
    "csv": Reader("delimited", "Delimited", (".csv",)),
    "tsv": Reader("delimited", "Delimited", (".tsv", ".tab")),
    "parquet": Reader("parquet", "Parquet", (".parquet", ".pq")),
    "mail": Reader("mail.messages", "Mail", (".eml", ".mht", ".mhtml")),
    "mbox": Reader("mail.messages", "Mbox", (".mbox", ".mbx")),
    "html": Reader("html", "Html", (".html", ".htm", ".xhtml")),
    "markdown": Reader("markdown", "Markdown", (".md", ".markdown")),
    "docx": Reader("office.document", "Word", (".docx", ".docm", ".dotx")),
    "xlsx": Reader("office.workbook", "Workbook", (".xlsx", ".xlsm", ".xltx")),
    "pdf": Reader("pdf.document", "Pdf", (".pdf",)),
}


def format_of(path: PurePath) -> str | None:
    """The format that a file's path shows, if it shows one."""
    if maildir.is_message(path):
        return "mail"
    suffix = ".mbox" if path.name == "mbox" else path.suffix.lower()  # Apple Mail's export.
    return next((name for name, reader in READERS.items() if suffix in reader.suffixes), None)


def reader_of(format: str) -> type["Input"]:
    module, name, _ = READERS[format]
    reader: type[Input] = getattr(import_module(f"spanwise.documents.{module}"), name)
    return reader
