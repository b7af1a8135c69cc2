"""Documents to tag, as people have them: folders, text, mail, JSON Lines and tables."""

from spanwise.documents.base import Change, TextOptions
from spanwise.documents.inputs import TEXT_FORMATS, Inputs, open_inputs, read_texts

__all__ = ["TEXT_FORMATS", "Change", "Inputs", "TextOptions", "open_inputs", "read_texts"]
