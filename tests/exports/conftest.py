import sys
from unittest.mock import MagicMock

import fakes
import pytest

AWKWARD = [
    {
        "speaker": '../../Ann "Q" <Lee> & Co',
        "text": 'He said "no" & left the <b> chamber --> twice \\ today.',
        "said": "He said no and left the b chamber twice today.",
    },
    {
        "speaker": "=HYPERLINK(1)",
        "text": "=SUM of the harbour\tfunding was \x01 never paid.",
        "said": "Equals sum of the harbour funding was never paid.",
    },
    {
        "speaker": "Ann Lee",
        "text": "The ferry costs 25 pounds in winter.",
        "said": "The ferry costs twenty five pounds in winter.",
    },
    {"said": "Nobody wrote down this long remark about parrots and their colourful feathers."},
    {"speaker": "Ann Lee", "text": "Zebras quietly juggle xylophones in Quebec.", "said": ""},
    {
        "speaker": "Bo Diaz",
        "text": "Every council should really decide about the library budget today.",
        "said": "Every council should decide about the library budget today.",
    },
]
NAMES = {"Speaker A": "Ann Lee", "Speaker B": "Bo Diaz", "Speaker C": "The Chair"}


def _named(seed):
    return [turn | {"speaker": NAMES[turn["speaker"]]} for turn in fakes.speeches(seed)]


@pytest.fixture(scope="session")
def turns():
    """Ordinary turns by two people and a chair, different for every seed."""
    return _named


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    """Two sittings. One has an awkward name, awkward texts, and a record that is not verbatim."""
    sittings = {"first sitting": _named(1)[:3] + AWKWARD + _named(1)[3:], "second": _named(2)}
    return fakes.corpus(tmp_path_factory.mktemp("exports"), sittings, speakers=True, restore=False)


@pytest.fixture(scope="session")
def kept(corpus):
    segments = list(corpus.segments())
    texts = " ".join(segment.text for segment in segments)
    assert "<b> chamber" in texts and "=SUM" in texts and "25 pounds" in texts
    return segments


@pytest.fixture
def load_dataset(tmp_path, monkeypatch):
    datasets = pytest.importorskip("datasets")
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    return lambda folder: datasets.load_dataset(str(folder), cache_dir=str(tmp_path / "cache"))


@pytest.fixture
def whisper_result(monkeypatch):
    """stable-ts's reader. It imports torchaudio, which it needs only to listen."""
    with monkeypatch.context() as patch:
        pytest.importorskip("whisper", reason="pip install --no-deps stable-ts openai-whisper")
        patch.setitem(sys.modules, "torchaudio", MagicMock())
        reader = pytest.importorskip("stable_whisper")
    return lambda path: reader.WhisperResult(str(path))
