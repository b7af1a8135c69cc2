"""Tagging as on a GPU, with the CPU standing in for one."""

import threading

import onnxruntime
import pytest
import torch

import spanwise
from spanwise.nn.network import Network
from spanwise.tagging.prefetch import starmap_ahead
from tests.tagging.test_threads import STORED

TEXTS = ["fly from Oslo to Lima by noon " * (1 + count % 9) for count in range(150)]


@pytest.fixture
def encoded(monkeypatch):
    """For each batch: its size, whether bf16 was on, and whether the main thread ran it."""
    encode, calls = Network.encode, []

    def record(self, inputs):
        is_main = threading.current_thread() is threading.main_thread()
        calls.append((len(inputs.lengths), torch.is_autocast_enabled("cpu"), is_main))
        return encode(self, inputs)

    monkeypatch.setattr(Network, "encode", record)
    monkeypatch.setenv("TRITON_INTERPRET", "1")
    return calls


def spans(docs):
    return [[(span.start, span.end, span.label) for span in doc.spans] for doc in docs]


def test_larger_batches_in_other_threads_give_the_same_spans(trips_model, encoded, monkeypatch):
    texts = [*TEXTS, TEXTS[8] * 30]
    expected, usual = spans(trips_model.pipe(texts, dictionary={"by noon": "X"})), encoded.copy()
    monkeypatch.setenv("SPANWISE_FAST_CUDA", "1")
    encoded.clear()
    assert spans(trips_model.pipe(texts, dictionary={"by noon": "X"})) == expected
    assert len(encoded) < len(usual)
    assert {call[1:] for call in usual} == {(False, True)}
    assert {call[1:] for call in encoded} == {(False, False)}


def test_a_transformer_runs_in_bf16(encoded, monkeypatch):
    model = spanwise.load(STORED / "transformer", device="cpu")
    expected = model(TEXTS[0], top_k=1).alternatives[0].probability
    monkeypatch.setenv("SPANWISE_FAST_CUDA", "1")
    assert model(TEXTS[0], top_k=1).alternatives[0].probability == pytest.approx(expected, rel=0.2)
    assert [call[1] for call in encoded] == [False, True]


def test_results_keep_their_order_and_errors_their_place():
    results = starmap_ahead(divmod, [(7, 1), (7, 2), (7, 3), (7, 0), (7, 4)])
    assert [next(results) for _ in range(3)] == [(7, 0), (3, 1), (2, 1)]
    with pytest.raises(ZeroDivisionError):
        next(results)


@pytest.mark.filterwarnings("ignore:Specified provider")
@pytest.mark.skipif("CUDAExecutionProvider" in onnxruntime.get_available_providers(), reason="CUDA")
def test_an_export_never_falls_back_to_the_cpu_in_silence(monkeypatch):
    def refused(name, device, message):
        with pytest.raises(spanwise.ConfigError, match=message):
            spanwise.load(name, device=device)

    refused("zh", "cuda", "compiled for the CPU alone")
    refused(STORED / "joint-exported", "gpu", "There is no device 'gpu'")
    refused(STORED / "joint-exported", "cuda", "Replace it with onnxruntime-gpu")
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: ["CUDAExecutionProvider"])
    preloaded = []
    monkeypatch.setattr(onnxruntime, "preload_dlls", lambda: preloaded.append(True))
    refused(STORED / "joint-exported", "cuda:1", "Check CUDA and GPU 1")
    assert preloaded
