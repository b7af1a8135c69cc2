"""Read the splits that corpora.toml and licensed.toml describe."""

import re
import tomllib
from dataclasses import replace
from pathlib import Path
from typing import Any

from records import HERE

import spanwise
from spanwise import DataError, Doc

LICENSED = tomllib.loads((HERE / "licensed.toml").read_text(encoding="utf-8"))
CORPORA = tomllib.loads((HERE / "corpora.toml").read_text(encoding="utf-8")) | LICENSED


def read_split(corpora: Path, corpus: str, split: str) -> list[Doc] | None:
    """One split of a corpus, or None if it has no such split."""
    entry = CORPORA[corpus]
    if not {split, "files"} & entry.keys():
        return None
    overlay = entry.get(f"{split}_entities")
    options = {key: entry[key] for key in ("format", "encoding") if key in entry}
    options["entities"] = overlay and corpora / overlay
    files = _files(corpora, entry, split)
    docs = [doc for file in files for doc in spanwise.read(file, **options)]
    docs = [_kept(doc, entry) for doc in docs if doc.text != entry.get("skip_text")]
    if entry.get("alternate") and split != "train":
        return docs[split == "test" :: 2]
    return docs[slice(*entry.get("sentences", {}).get(split, [None]))]


def _files(corpora: Path, entry: dict[str, Any], split: str) -> list[Path]:
    pattern = entry.get("files") or entry[split]
    files = _of_split(sorted(corpora.glob(pattern)), corpora, entry, split)
    if not files:
        raise DataError(f"{corpora / pattern}: no file of the {split} split is there.")
    return files


def _of_split(files: list[Path], corpora: Path, entry: dict[str, Any], split: str) -> list[Path]:
    if "splits" in entry:
        sections = (corpora / entry["splits"]).read_text(encoding="utf-8").split("\n## ")
        names = next(words for each in sections if (words := each.split())[0] == split)
        return [file for file in files if file.stem in names]
    if "numbers" not in entry:
        skipped = entry.get("skip_folder")
        return [file for file in files if skipped not in file.relative_to(corpora).parts]
    if split in entry["numbers"]:
        own = expand(entry["numbers"][split])
        return [file for file in files if _number(file) in own]
    taken = expand(" ".join(entry["numbers"].values()))
    return [file for file in files if _number(file) not in taken]


def _number(file: Path) -> int | None:
    match = re.match(r"chtb_(\d+)", file.name)
    return int(match[1]) if match else None


def expand(ranges: str) -> set[int]:
    """``"1-3 7"`` is 1, 2, 3 and 7."""
    ends = (each.split("-") for each in ranges.split())
    return {number for each in ends for number in range(int(each[0]), int(each[-1]) + 1)}


def _kept(doc: Doc, entry: dict[str, Any]) -> Doc:
    if "keep" in entry:
        doc = replace(doc, spans=getattr(doc, entry["keep"]), phrases=[])
    if "labels" in entry:
        doc = replace(doc, spans=[s for s in doc.spans if s.is_word or s.label in entry["labels"]])
    return doc
