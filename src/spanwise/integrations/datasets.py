"""The public name of the reader of Hugging Face ``datasets`` tables."""

from spanwise.formats.records.datasets import read_table

__all__ = ["read_table"]
