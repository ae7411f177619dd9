import shutil
from collections import Counter

import fakes
import pytest

from onrecord.pipeline import runner


@pytest.fixture(scope="session")
def template(tmp_path_factory):
    """Three sittings of recognised words, built once."""
    folder = tmp_path_factory.mktemp("template")
    fakes.corpus(folder, 3, audio=False)
    return folder


@pytest.fixture
def built(template, tmp_path):
    """A copy of the inputs and of their corpus, to do anything to."""
    shutil.copytree(template, tmp_path, dirs_exist_ok=True)
    fakes.build(tmp_path / "input", tmp_path / "corpus")
    return tmp_path / "input", tmp_path / "corpus"


@pytest.fixture
def done(monkeypatch):
    """How often each task has been performed by builds without workers."""
    counts, perform = Counter(), runner.perform

    def counting(store, task, *rest):
        counts[task.function.__name__] += 1
        return perform(store, task, *rest)

    monkeypatch.setattr(runner, "perform", counting)
    return counts
