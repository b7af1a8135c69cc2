"""Made-up names to plant in documents, and a stand-in for the redactor that knows them all."""

import email.policy
import io
import random
import re
from dataclasses import replace
from html import unescape
from urllib.parse import unquote_plus

from pypdf import PdfReader
from pypdf.generic import IndirectObject, StreamObject

from spanwise.documents.base import TextOptions
from spanwise.documents.catalogue import reader_of
from spanwise.documents.file import File
from spanwise.redaction.edits import Edit, Redacted
from tests.documents.builders import members


class Planter:
    """Each call gives a new name of two words, neither of which occurs anywhere else."""

    def __init__(self, seed=0):
        self.random, self.names = random.Random(seed), []

    def __call__(self, letters="aeiouéñ"):
        words = ("Zq" + "".join(self.random.choices(letters, k=7)) for _ in range(2))
        self.names.append(" ".join(words))
        return self.names[-1]

    def plain(self):
        return self("aeiou")

    def cut(self):
        """A name in two parts, cut anywhere."""
        name, at = self(), self.random.randrange(1, 19)
        return name[:at], name[at:]

    def hide(self, data, format, options=None):
        return rewritten(data, format, self._stand_ins(), options)

    def restore(self, data, format):
        return rewritten(data, format, {new: old for old, new in self._stand_ins().items()})

    def left_in(self, text):
        """The names of which a telling part is in the text."""
        parts = {
            name: [word[at : at + 6] for word in name.split() for at in (0, 3)]
            for name in self.names
        }
        return [name for name in self.names if any(part in text for part in parts[name])]

    def _stand_ins(self):
        return {name: f"[PERSON_{number}]" for number, name in enumerate(self.names, 1)}


def decoded(data):
    """Every spelling of all that a file holds, whatever its format."""
    if data.startswith(b"PK"):
        return "\n".join(f"{name}\n{decoded(part)}" for name, part in members(data).items())
    if data.startswith(b"%PDF"):
        pdf = PdfReader(io.BytesIO(data))
        objects = [IndirectObject(n, 0, pdf).get_object() for n in range(1, pdf.trailer["/Size"])]
        streams = [o for o in objects if isinstance(o, StreamObject) and "/Width" not in o]
        texts = [*map(repr, objects), *(decoded(stream.get_data()) for stream in streams)]
        return unquote_plus("\n".join([*texts, *(page.extract_text() for page in pdf.pages)]))
    text = data.decode(errors="replace")
    if data.startswith(b"From "):
        return "\n".join(map(decoded, re.split(rb"(?m)^From .*\n", data)))
    if re.match(rb"(From|Subject): ", data):
        for part in email.message_from_bytes(data, policy=email.policy.default).walk():
            text += unquote_plus("\n".join(map(str, part.values())))
            if not part.is_multipart():
                content = part.get_content()
                text += decoded(content.encode() if isinstance(content, str) else content)
        return text
    text = re.sub(r"\\u(\w{4})", lambda match: chr(int(match[1], 16)), unescape(text))
    bare = re.sub(r"<[^<>]*>|\*", "", text)
    return re.sub(r"[\s_>]+", " ", unquote_plus(f"{text}\n{bare}"))


def parts_of(data, format, options=None):
    file = File(f"a.{format}", "utf-8", data=data)
    options = replace(options or TextOptions(), rewrites=True)
    return list(reader_of(format)(file, options).parts())


def pieces_of(data, format, options=None):
    return [piece for part in parts_of(data, format, options) for piece in part.pieces]


def rewritten(data, format, replacements, options=None):
    """Replace each key by its value. A space in a key stands for any space."""
    keys = (r"\s+".join(map(re.escape, key.split())) for key in replacements)
    pattern = re.compile("|".join(keys) or "(?!)")

    def result(text):
        found = ((each.span(), " ".join(each[0].split())) for each in pattern.finditer(text))
        return Redacted.of(text, [Edit(*span, "X", 1.0, replacements[key]) for span, key in found])

    parts = parts_of(data, format, options)
    return b"".join(part.write([result(piece.text) for piece in part.pieces]) for part in parts)
