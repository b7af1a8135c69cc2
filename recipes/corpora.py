"""Read the splits that corpora.toml and licensed.toml describe."""

import re
import tomllib
from dataclasses import replace
from pathlib import Path
from typing import Any

import spanwise
from spanwise import DataError, Doc

HERE = Path(__file__).parent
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
    return docs


def _files(corpora: Path, entry: dict[str, Any], split: str) -> list[Path]:
    pattern = entry.get("files") or entry[split]
    files = [file for file in sorted(corpora.glob(pattern)) if _is_in(file, corpora, entry, split)]
    if not files:
        raise DataError(f"{corpora / pattern}: no file of the {split} split is there.")
    return files


def _is_in(file: Path, corpora: Path, entry: dict[str, Any], split: str) -> bool:
    if "splits" in entry:
        sections = (corpora / entry["splits"]).read_text(encoding="utf-8").split("\n## ")
        return file.stem in next(words for each in sections if (words := each.split())[0] == split)
    if "numbers" not in entry:
        return entry.get("skip_folder") not in file.relative_to(corpora).parts
    match, numbers = re.match(r"chtb_(\d+)", file.name), entry["numbers"]
    homes = [name for name in numbers if match and int(match[1]) in expand(numbers[name])]
    return split in homes if split in numbers else not homes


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
