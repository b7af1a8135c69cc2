"""Download from the Hugging Face Hub, and say in plain words why a download failed."""

from collections.abc import Sequence
from pathlib import Path

import huggingface_hub
from huggingface_hub import errors

from spanwise.errors import ModelError


class Repository:
    """A model's repository at one revision. Without the Hub, the local cache answers."""

    def __init__(self, name: str, revision: str | None) -> None:
        self._name = name
        self._revision = revision
        self.outage: BaseException | None = None
        """Why the Hub gave no answer, once something was wanted that the cache lacks."""

    def fetch(self, file: str) -> Path | None:
        """The local folder that holds the file, or ``None`` if there is no such file to be had."""
        try:
            path = huggingface_hub.hf_hub_download(self._name, file, revision=self._revision)
        except errors.LocalEntryNotFoundError as error:
            self.outage = error.__cause__ or error
        except errors.EntryNotFoundError:
            pass
        except Exception as error:  # the client raises errors of several unrelated families
            raise self.failure(error) from error
        else:
            return Path(path).parent
        return None

    def fetch_all(self, patterns: Sequence[str] | None = None) -> None:
        """Download the files that match the patterns, or all files, into the same folder."""
        allowed = None if patterns is None else list(patterns)
        try:
            huggingface_hub.snapshot_download(
                self._name, revision=self._revision, allow_patterns=allowed
            )
        except errors.LocalEntryNotFoundError as error:
            self.outage = error.__cause__ or error
        except Exception as error:
            raise self.failure(error) from error

    def incomplete(self, missing: str) -> ModelError:
        """The error for a copy that lacks something which the model needs."""
        if self.outage is None:
            return ModelError(f"{self._name} on the Hub has no {missing}. Tell its publisher.")
        return ModelError(
            f"The downloaded copy of {self._name} is incomplete: it has no {missing}. "
            f"{self._explain(self.outage)}"
        )

    def failure(self, error: BaseException) -> ModelError:
        return ModelError(f"Could not download {self._name}. {self._explain(error)}")

    def _explain(self, error: BaseException) -> str:
        status = error.response.status_code if isinstance(error, errors.HfHubHTTPError) else None
        if isinstance(error, errors.GatedRepoError):
            return "It is gated. Ask for access on its page on the Hub, then run hf auth login."
        if isinstance(error, errors.RevisionNotFoundError):
            return f"It has no branch, tag or commit {self._revision!r}. Check the revision."
        if isinstance(error, errors.RepositoryNotFoundError | errors.HFValidationError):
            return (
                "There is no such folder here, and the Hugging Face Hub shows no such model. "
                "Check the name, or run hf auth login if the model is private."
            )
        if status in (401, 403):
            return (
                f"The Hub refused the request, with status {status}. Check the token in HF_TOKEN "
                "and its permissions, or run hf auth login."
            )
        if status is not None:
            return f"The Hub answered with status {status}. Try again later."
        if isinstance(error, errors.OfflineModeIsEnabled):
            return "HF_HUB_OFFLINE is set. Unset it, and load the model once with a network."
        if isinstance(error, OSError) and error.filename is not None:
            return f"{error.filename}: {error.strerror}. Check the cache's disk, or set HF_HOME."
        return (
            f"The Hub is out of reach ({type(error).__name__}). Check the network, and try again."
        )
