"""Model folders and the one prediction path. Torch is loaded on demand."""

from os import PathLike

from spanwise.extras import require
from spanwise.runtime.folder import find_folder, read_featurizer, read_manifest
from spanwise.runtime.model import Model

__all__ = ["Model", "load"]


def load(
    name: str | PathLike[str],
    *,
    threads: int | None = None,
    device: str | None = None,
    revision: str | None = None,
) -> Model:
    """Load a model from its folder, or by its id on the Hugging Face Hub.

    ``device`` is ``"cpu"``, ``"cuda"`` or ``"cuda:N"``, and CUDA by default where there is one.
    ``threads`` sets torch's thread count, which is shared by the whole process.
    ``revision`` picks a branch, tag or commit on the Hub.
    """
    folder = find_folder(name, revision)
    architecture = read_manifest(folder).architecture
    needs = ["torch", "transformers"] if architecture.encoder == "transformer" else ["torch"]
    require("train", f"The model {name}", *needs)
    from spanwise.runtime.torch_scorer import TorchScorer, choose_device, read_network

    where = choose_device(device, threads)
    featurizer = read_featurizer(folder, architecture)
    return Model(featurizer, TorchScorer(read_network(folder, featurizer).to(where)))
