"""Keys, references, and where steps run."""

import pickle
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules
from types import SimpleNamespace

import fakes
import numpy as np
import pytest

from onrecord import listen, pipeline
from onrecord.data.rescoring import Rescored
from onrecord.pipeline import decoding, listening, matching
from onrecord.pipeline.runner import Runner
from onrecord.pipeline.steps import Ref, Task, keyed
from onrecord.store.folder import SCRIPTS, SOUNDS, TRANSCRIPTS, Store
from onrecord.store.ledger import File
from onrecord.system import files
from onrecord.system.progress import Progress
from onrecord.system.workers import Workers, start_workers
from onrecord.text import load_language

AUDIO = File(Path("anywhere.wav"), "0" * 24, "")


@pytest.mark.parametrize(
    "code, key", [("en", "0eeceb366bb39ed6346c1cd9"), ("hr", "2795bb66488a2f509fc0497e")]
)
def test_decoding_and_listening_keep_the_keys_of_the_first_release(code, key):
    """If these change, every stored corpus is listened to again."""
    decoded, language = decoding.decode(AUDIO), load_language(code)
    assert decoded.key == "0bb2719d28edf17609f189de"
    listener = SimpleNamespace(digest="1 model")
    folded = keyed(language, by=listening._folding(language))
    assert listening.listen(decoded.ref(SOUNDS), listener, folded, None).key == key


@pytest.mark.parametrize(
    "rules, changes",
    [("spaced = false", True), ('[letters]\n"國" = "国"', True), ('[titles]\nXy = "ex"', False)],
)
def test_listening_depends_on_spacing_and_folding_alone(tmp_path, rules, changes):
    (tmp_path / "own.toml").write_text(rules, "utf-8")
    own, usual = load_language("en", tmp_path / "own.toml"), load_language("en")
    assert (listening._folding(own) != listening._folding(usual)) == changes


def test_a_transcript_is_read_again_under_another_suffix_or_plug_in(built, done, monkeypatch):
    record = built[0] / "sitting-1-record.jsonl"
    record.rename(record.with_suffix(".ndjson"))
    fakes.build(*built)
    assert done["read"] == 1
    monkeypatch.setattr(matching.plugins, "versions", lambda _: {"mine": "2.0"})
    fakes.build(*built)
    assert done["read"] == 4


STALLING = """
import time
from onrecord.pipeline.steps import task

@task("waiting")
def stall(context) -> None:
    context._patience = context._told = 0.1
    context.progress(0)
    time.sleep(60)
"""


def test_a_stalled_step_is_named_and_its_stack_is_logged(tmp_path, monkeypatch, capfd):
    (tmp_path / "stalling.py").write_text(STALLING)
    monkeypatch.syspath_prepend(tmp_path)
    store, causes = Store(tmp_path / "corpus"), []
    with store.writing(), start_workers(1) as workers:
        step = import_module("stalling").stall()
        Runner(store, workers, Progress(quiet=True)).all({0: step}, lambda _, c: causes.append(c))
    assert "waiting made no progress" in causes[0]
    assert "most recent call" in (store.root / "errors.log").read_text()
    assert not capfd.readouterr().err


def test_a_reference_counts_by_its_key_and_travels_without_its_step():
    script = matching.spell_out(Ref(TRANSCRIPTS, "a"), load_language("en")).ref(SCRIPTS)
    index = matching.index([script], None)
    assert [need.step for need in index.needs] == [script.step]
    assert index.key == matching.index(scripts=[Ref(SCRIPTS, script.key)], earlier=None).key
    assert index.key != matching.index([Ref(SCRIPTS, "other")], None).key
    sent = pickle.loads(pickle.dumps(script))
    assert sent == script and sent.step is None


def test_the_code_that_a_task_depends_on_exists():
    """Some tasks are described only on a rare path, where a renamed module would be an error."""
    modules = [
        import_module(f"onrecord.pipeline.{m.name}") for m in iter_modules(pipeline.__path__)
    ]
    tasks = [each for module in modules for each in vars(module).values() if isinstance(each, Task)]
    assert len({files.source_digest(*task.code) for task in tasks}) > 10


def test_only_rescoring_runs_in_the_model_process(tmp_path, monkeypatch):
    asked, lanes = [], {}

    def rescore(words, marks, edits):
        asked.append(words)
        return Rescored(np.zeros(len(edits)), np.zeros(len(words)), np.ones(len(words)))

    def encode(flac, windows, language, transcribe):
        return [SimpleNamespace(rescore=rescore, transcript="") for _ in windows]

    def call(self, function, store, task, *rest, model=False):
        lanes[task.function.__name__] = model
        return function(store, task, *rest)

    monkeypatch.setattr(listen, "rescorer", lambda model: SimpleNamespace(encode=encode))
    monkeypatch.setattr(Workers, "call", call)
    monkeypatch.setattr("onrecord.listen.hub.fingerprint", lambda model, adapter: model)
    corpus = fakes.corpus(tmp_path, 1, second_look="some-whisper", word_scores="whisper")
    assert not corpus.failures
    assert asked and list(corpus.segments())
    assert [name for name, model in lanes.items() if model] == ["rescore"]
    assert "align" in lanes
