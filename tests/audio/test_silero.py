"""Our NumPy network and its weights against the package that Silero publishes."""

import runpy
from importlib.metadata import distribution
from importlib.resources import files
from pathlib import Path

import numpy as np
import pytest
import torch

from onrecord.audio.decode import original_samples
from onrecord.audio.vad import CONTEXT, STEP, encode, speech_probabilities
from onrecord.data.sound import RATE

STEPS = 320


@pytest.mark.filterwarnings("ignore:.*torch.jit")
def test_probabilities_are_those_of_sileros_own_model():
    sample = np.concatenate([*original_samples(files("onrecord") / "sample/sitting.opus", RATE)])
    speech = sample[: 2 * STEPS * STEP].reshape(2, -1)
    noise = np.random.default_rng(0).normal(0, 0.02, STEPS * STEP).astype(np.float32)
    stretches = np.stack([speech[0], speech[1] + noise, noise])

    path = distribution("silero-vad").locate_file("silero_vad/data/silero_vad.jit")
    model = torch.jit.load(str(path))
    with torch.no_grad():
        steps = torch.from_numpy(stretches).split(STEP, dim=1)
        theirs = np.array([model(step, RATE).numpy().ravel() for step in steps])
    features = [encode(np.pad(stretch, (CONTEXT, 0))) for stretch in stretches]
    ours = speech_probabilities(np.stack(features, axis=1))

    assert theirs.min() < 0.05 and theirs.max() > 0.95
    np.testing.assert_allclose(ours, theirs, atol=0.01)  # our weights are in half precision


def test_the_tool_regenerates_the_packaged_weights(tmp_path):
    tool = runpy.run_path(str(Path(__file__).parents[2] / "tools/make_silero.py"))
    tool["main"](tmp_path / "made.npz")
    with np.load(tmp_path / "made.npz") as made, np.load(tool["PACKAGED"]) as packaged:
        np.testing.assert_equal(dict(made), dict(packaged))
