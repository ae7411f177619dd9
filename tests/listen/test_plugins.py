"""A listener from another package, found through its entry point."""

import sys

import fakes
import pytest

from onrecord.system import plugins

PLUGIN = '''
from dataclasses import dataclass
from pathlib import Path

from onrecord.data.recognition import Recognition
from onrecord.listen.recognised import read_recognised


@dataclass
class Parrot:
    """Hears whatever a CTM file says."""

    ctm: str
    name, digest, second_look = "parrot", "parrot 1", None
    has_emissions = can_rescore = needs_teaching = False

    def listen(self, audio, language, level_floor, progress):
        return Recognition(read_recognised(Path(self.ctm), language))

    def warm(self):
        pass

    def alphabet(self, language):
        return None


def parrot(model, settings, language):
    return Parrot(model)
'''


@pytest.fixture
def installed(tmp_path, monkeypatch):
    about = tmp_path / "site" / "parrot-1.dist-info"
    about.mkdir(parents=True)
    (about / "METADATA").write_text("Name: parrot\nVersion: 1\n")
    (about / "entry_points.txt").write_text("[onrecord.listeners]\nparrot = parrot:parrot\n")
    (about.parent / "parrot.py").write_text(PLUGIN)
    monkeypatch.syspath_prepend(about.parent)
    plugins._installed.cache_clear()
    yield
    plugins._installed.cache_clear()
    sys.modules.pop("parrot", None)


@pytest.mark.parametrize("workers", [0, 1])
def test_a_build_listens_with_a_plug_in(installed, tmp_path, workers):
    fakes.sitting(tmp_path / "input", "one", fakes.speeches(1, count=2))
    ctm = (tmp_path / "input" / "one.ctm").rename(tmp_path / "one.ctm")
    corpus = fakes.build(tmp_path / "input", tmp_path / "c", model=f"parrot:{ctm}", workers=workers)
    assert corpus.listener == "parrot"
    assert len(list(corpus.segments())) == 6
