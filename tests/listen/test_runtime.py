import os
import subprocess
import sys

import numpy as np
import pytest
import torch

from onrecord.listen.runtime import network
from onrecord.listen.whisper.mel import log_mel


@pytest.fixture
def module():
    torch.manual_seed(0)
    return torch.nn.Sequential(torch.nn.Linear(256, 512), torch.nn.GELU(), torch.nn.Linear(512, 8))


@pytest.mark.parametrize("runtime", ["default", "without OpenVINO"])
def test_a_network_answers_in_order_as_its_module_does(module, runtime, tmp_path, monkeypatch):
    """Frames differ a thousandfold in size, which one 8-bit scale for all would not survive."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    sizes = np.geomspace(1, 1000, 20)[:, None]
    inputs = (np.random.default_rng(0).normal(size=(11, 20, 256)) * sizes).astype(np.float32)
    expected = module(torch.from_numpy(inputs)).detach().numpy()
    if runtime != "default":
        monkeypatch.setattr("onrecord.listen.runtime.has_openvino", lambda: False)
    made = network("test", lambda: module, (20, 256))
    found = np.stack(list(made.run(inputs.__getitem__, range(11))))
    assert (np.linalg.norm(found - expected, axis=2) < 0.1 * np.linalg.norm(expected, axis=2)).all()


def test_a_network_answers_so_on_a_processor_with_only_avx2():
    test = f"{__file__}::test_a_network_answers_in_order_as_its_module_does[default]"
    environment = os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2"}
    ran = subprocess.run([sys.executable, "-m", "pytest", test], env=environment, check=False)
    assert ran.returncode == 0


@pytest.mark.parametrize("bands", [80, 128])
def test_the_spectrogram_is_whispers_own_at_any_gain(bands):
    from transformers import WhisperFeatureExtractor

    samples = np.random.default_rng(0).normal(size=80_000).astype(np.float32)
    samples *= 0.05 / samples.std()
    expected = WhisperFeatureExtractor(bands)(samples, sampling_rate=16_000).input_features[0]
    assert np.allclose(log_mel(samples / 30, 1500, bands), expected, atol=1e-3)
