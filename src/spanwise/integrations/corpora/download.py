"""Download a public corpus, and keep each file only if its checksum is right."""

import logging
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import BadZipFile, ZipFile

import pooch
import requests

from spanwise.errors import DataError, Source
from spanwise.integrations.corpora import Corpus, Origin


def fetch(corpus: Corpus, folder: Path, server: str) -> Iterator[Path]:
    """Complete ``folder`` from ``server``, and yield each file that was lacking as it arrives."""
    lacking = [(origin, _lacking(origin, folder)) for origin in corpus.origins]
    pooch.get_logger().setLevel(logging.WARNING)
    folder.parent.mkdir(parents=True, exist_ok=True)
    for origin, names in lacking:
        root = f"{server.rstrip('/')}/{origin.repository}/{origin.commit}"
        with TemporaryDirectory(prefix=".fetching-", dir=folder.parent) as scratch:
            for name in names:
                url = f"{root}/{origin.archive or origin.path(name)}"
                download = _download(url, Path(scratch))
                draft = Path(scratch, "draft")
                if origin.archive is None:
                    # A copy gets the usual permissions, where only its owner may read a download.
                    draft.write_bytes(download.read_bytes())
                else:
                    draft.write_bytes(_member(download, origin.path(name), url))
                if pooch.file_hash(draft) != origin.files[name]:
                    raise DataError(
                        f"{name} arrived with another SHA-256 than the published one, and was not "
                        "kept; try again, or give another --mirror",
                        Source(url),
                    )
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                yield draft.replace(folder / name)


def _lacking(origin: Origin, folder: Path) -> list[str]:
    for name, digest in origin.files.items():
        if (folder / name).exists() and pooch.file_hash(folder / name) != digest:
            raise DataError(
                "the file differs from the published one; move it away to have it fetched again",
                Source(str(folder / name)),
            )
    return [name for name in origin.files if not (folder / name).exists()]


def _download(url: str, cache: Path) -> Path:
    try:
        return Path(pooch.retrieve(url, None, path=cache, downloader=pooch.HTTPDownloader()))
    except requests.RequestException as error:
        cause = f"the download failed ({type(error).__name__})"
        if error.response is not None:
            cause = f"the server answered {error.response.status_code}"
        remedy = "check the connection and any --mirror, and run again to fetch the rest"
        raise DataError(f"{cause}; {remedy}", Source(url)) from None


def _member(archive: Path, path: str, url: str) -> bytes:
    try:
        with ZipFile(archive) as opened:
            return opened.read(path)
    except (BadZipFile, KeyError):
        raise DataError(
            f"this is no zip archive with {path} whole in it; try again, or give another --mirror",
            Source(url),
        ) from None
