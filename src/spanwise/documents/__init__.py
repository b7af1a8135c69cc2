"""Documents as people have them, read to be tagged or to be written back with edits."""

from spanwise.documents.base import TextOptions
from spanwise.documents.fields import Fields
from spanwise.documents.inputs import TEXT_FORMATS, Inputs, open_inputs, read_texts

__all__ = ["TEXT_FORMATS", "Fields", "Inputs", "TextOptions", "open_inputs", "read_texts"]
