"""Read files of labelled data as documents, and write documents to files."""

from spanwise.formats.reading import read, read_scored, read_vocabulary
from spanwise.formats.records.jsonl import to_record
from spanwise.formats.writing import dump, write

__all__ = ["dump", "read", "read_scored", "read_vocabulary", "to_record", "write"]
