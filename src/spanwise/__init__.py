"""Cut text into labelled spans, exactly.

The names listed here and in ``spanwise.crf`` are the public interface. All else is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from spanwise.doc import Alternative, Doc, Phrase, Span
from spanwise.errors import (
    ConfigError,
    DataError,
    DataWarning,
    MissingExtraError,
    ModelError,
    Source,
    SpanwiseError,
)

if TYPE_CHECKING:
    from spanwise.exporting import export
    from spanwise.formats import read, write
    from spanwise.metrics import Report, Score, evaluate
    from spanwise.redaction.edits import Edit, Redacted
    from spanwise.redaction.redactor import Redactor, redact
    from spanwise.rules.dictionary import Dictionary
    from spanwise.rules.entries import Entry
    from spanwise.rules.patterns import Pattern
    from spanwise.tagging import Model, load
    from spanwise.training import train
    from spanwise.training.distilling import distill

__version__ = "0.1.0"
__all__ = [
    "Alternative",
    "ConfigError",
    "DataError",
    "DataWarning",
    "Dictionary",
    "Doc",
    "Edit",
    "Entry",
    "MissingExtraError",
    "Model",
    "ModelError",
    "Pattern",
    "Phrase",
    "Redacted",
    "Redactor",
    "Report",
    "Score",
    "Source",
    "Span",
    "SpanwiseError",
    "distill",
    "evaluate",
    "export",
    "load",
    "read",
    "redact",
    "train",
    "write",
]

# Loaded on first use, so that a program pays only for the parts that it calls.
_HOMES = {
    "read": "formats",
    "write": "formats",
    "Report": "metrics",
    "Score": "metrics",
    "evaluate": "metrics",
    "Dictionary": "rules.dictionary",
    "Entry": "rules.entries",
    "Pattern": "rules.patterns",
    "Edit": "redaction.edits",
    "Redacted": "redaction.edits",
    "Redactor": "redaction.redactor",
    "redact": "redaction.redactor",
    "Model": "tagging",
    "load": "tagging",
    "train": "training",
    "distill": "training.distilling",
    "export": "exporting",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'spanwise' has no attribute {name!r}")
        return getattr(import_module(f"spanwise.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
