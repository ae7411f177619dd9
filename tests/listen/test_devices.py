"""Choosing a device, and fitting a GPU's memory. The GPUs here are imitations."""

import ctypes
from types import SimpleNamespace

import fakes
import numpy as np
import pytest
import torch

from onrecord.data.recognition import Recognition
from onrecord.errors import OnrecordError, UsageError
from onrecord.listen import runtime
from onrecord.listen.listener import with_defaults_for
from onrecord.listen.recognised import read_recognised
from onrecord.listen.whisper import WhisperListener
from onrecord.settings import ListenSettings
from onrecord.system import machine
from onrecord.system.workers import Workers, start_workers
from onrecord.text import load_language

GB = 10**9


@pytest.fixture
def two_gpus(monkeypatch):
    """A driver that only the loader can find, as in Apptainer."""

    def count(number):
        number._obj.value = 2

    driver = SimpleNamespace(cuInit=lambda flags: 0, cuDeviceGetCount=count)
    imitation = SimpleNamespace(CDLL=lambda name: driver, c_int=ctypes.c_int, byref=ctypes.byref)
    monkeypatch.setattr(machine, "ctypes", imitation)
    monkeypatch.setattr(machine, "_torch_lacks_cuda", lambda: False)
    monkeypatch.setattr(machine, "_gpu_allowed", True)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)


def test_a_device_names_its_gpus(two_gpus):
    found = {device: machine.gpus_for(device) for device in ("auto", "cpu", "cuda", "cuda:1")}
    assert found == {"auto": ["0", "1"], "cpu": [], "cuda": ["0", "1"], "cuda:1": ["1"]}
    for device in "cuda:2", "gpu", "cuda:-1":
        with pytest.raises(UsageError, match=device):
            start_workers(1, device=device)


def test_a_gpu_that_cannot_be_used_is_named_or_if_asked_for_an_error(two_gpus, monkeypatch):
    monkeypatch.setattr(machine, "_cuda_works", lambda: False)
    assert "cannot start CUDA" in start_workers(0).device()
    with pytest.raises(UsageError, match="cannot start CUDA"):
        start_workers(0, device="cuda").device()
    monkeypatch.setattr(machine, "_torch_lacks_cuda", lambda: True)
    assert "built without CUDA" in start_workers(0).device()
    with pytest.raises(UsageError, match="built without CUDA"):
        start_workers(device="cuda")


def test_the_processor_can_be_chosen_beside_a_gpu(two_gpus, monkeypatch):
    monkeypatch.setattr(machine, "_cuda_works", lambda: True)
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda: "Imitation")
    assert start_workers(0, device="cpu").device().startswith("CPU")
    assert start_workers(0).device() == "GPU (Imitation)"


def test_a_corpus_keeps_the_models_of_its_first_device(tmp_path, monkeypatch):
    given = fakes.inputs(tmp_path / "input", 1)
    ctm = (given / "sitting-1.ctm").rename(tmp_path / "words.ctm")
    heard = Recognition(read_recognised(ctm, load_language("en")))
    listener = WhisperListener("planted", "planted", None)
    monkeypatch.setattr(WhisperListener, "listen", lambda *_: heard)
    monkeypatch.setattr(WhisperListener, "warm", lambda _: None)
    monkeypatch.setattr("onrecord.pipeline.listening.choose", lambda *_: listener)
    for first, then in ("GPU (Imitation)", "CPU"), ("CPU", "GPU (Imitation)"):
        for device in first, then:
            monkeypatch.setattr(Workers, "device", lambda _, device=device: device)
            corpus = fakes.build(given, tmp_path / first)
            assert f"Device    {device}" in corpus.summary
            assert bool(corpus.settings.listen.large) == (first != "CPU")


def test_models_that_are_named_stay_on_a_gpu():
    assert with_defaults_for(ListenSettings(), gpu=True).encoder == "openai/whisper-small"
    assert with_defaults_for(ListenSettings(encoder="mine"), gpu=True).encoder == "mine"
    assert with_defaults_for(ListenSettings(large=False), gpu=True).encoder is None


@pytest.mark.parametrize(("free", "size"), [(80, 32), (10, 4), (1, 1)])
def test_batches_are_sized_from_free_memory(free, size, monkeypatch):
    """Each input takes a gigabyte."""
    monkeypatch.setattr(runtime, "has_gpu", lambda: True)
    monkeypatch.setattr(runtime, "device_and_dtype", lambda: ("cpu", torch.float32))
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda: (free * GB, 80 * GB))
    monkeypatch.setattr(torch.cuda, "reset_peak_memory_stats", lambda: None)
    monkeypatch.setattr(torch.cuda, "memory_allocated", lambda: 2 * GB)
    monkeypatch.setattr(torch.cuda, "max_memory_allocated", lambda: 3 * GB)
    network = runtime.network("", torch.nn.Identity, (3,))
    inputs = np.arange(150, dtype=np.float32).reshape(50, 3)
    assert network.batch == size
    assert np.array_equal(list(network.run(inputs.__getitem__, range(50))), inputs)


def test_batches_halve_until_they_fit_and_lose_nothing():
    def double(rows, room):
        for number, row in enumerate(rows):
            if number >= room:
                raise torch.OutOfMemoryError
            yield 2 * row

    batching = runtime.Batching(32)
    assert batching.map(lambda rows: double(rows, 5), range(40)) == list(range(0, 80, 2))
    assert batching.size == 4
    with pytest.raises(OnrecordError, match="--device cpu"):
        batching.map(lambda rows: double(rows, 0), range(40))


def test_two_models_stay_loaded_unless_the_gpu_has_room_for_one(monkeypatch):
    monkeypatch.setattr(runtime, "_loaded", {})
    monkeypatch.setattr(runtime, "has_gpu", lambda: True)
    loads = []

    @runtime.resident
    def load(name):
        if name == "huge" and runtime._loaded:
            raise torch.OutOfMemoryError
        loads.append(name)

    for name in "a", "b", "a", "c", "a", "b", "huge", "b":
        load(name)
    assert loads == ["a", "b", "c", "b", "huge", "b"]


@pytest.mark.parametrize("variable", ["ONEDNN_MAX_CPU_ISA=AVX2", "ATEN_CPU_CAPABILITY=avx2"])
def test_a_processor_held_to_avx2_gets_no_bfloat16(variable, monkeypatch):
    monkeypatch.setattr(runtime, "has_gpu", lambda: False)
    monkeypatch.setenv(*variable.split("="))
    assert runtime.device_and_dtype() == ("cpu", torch.float32)
