"""Keys, references, and where steps run."""

import pickle
from pathlib import Path
from types import SimpleNamespace

import fakes
import numpy as np
import pytest

import onrecord
from onrecord import listen
from onrecord.data.rescoring import WORD_COSTS
from onrecord.pipeline import decoding, listening, matching, scoring, summary, voices
from onrecord.pipeline.steps import Ref, Task, keyed
from onrecord.store.folder import SCRIPTS, SOUNDS, TRANSCRIPTS
from onrecord.store.ledger import File
from onrecord.system.workers import Workers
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


def test_a_reference_counts_by_its_key_and_travels_without_its_step():
    script = matching.spell_out(Ref(TRANSCRIPTS, "a"), load_language("en")).ref(SCRIPTS)
    index = matching.index([script])
    assert [need.step for need in index.needs] == [script.step]
    assert index.key == matching.index(scripts=[Ref(SCRIPTS, script.key)]).key
    assert index.key != matching.index([Ref(SCRIPTS, "other")]).key
    sent = pickle.loads(pickle.dumps(script))
    assert sent == script and sent.step is None


def test_the_code_that_a_task_depends_on_exists():
    """A module that was renamed would silently stop outdating its results."""
    home = Path(onrecord.__file__).parent
    modules = decoding, listening, matching, scoring, summary, voices
    tasks = [each for module in modules for each in vars(module).values() if isinstance(each, Task)]
    names = {name for task in tasks for name in task.code}
    assert "match" in names
    assert [n for n in names if not ((home / n).is_dir() or (home / f"{n}.py").is_file())] == []


def test_only_rescoring_runs_in_the_model_process(tmp_path, monkeypatch):
    asked, lanes = [], {}

    def rescore(flac, queries, language, progress):
        asked.extend(queries)
        return [[np.zeros(len(text.words), WORD_COSTS) for text in q.texts] for q in queries]

    def call(self, function, store, task, *rest, model=False):
        lanes[task.function.__name__] = model
        return function(store, task, *rest)

    monkeypatch.setattr(listen, "rescorer", lambda model: SimpleNamespace(rescore=rescore))
    monkeypatch.setattr(Workers, "call", call)
    monkeypatch.setattr("onrecord.listen.hub.fingerprint", lambda model, adapter: model)
    corpus = fakes.corpus(tmp_path, 1, second_look="some-whisper", word_scores="whisper")
    assert not corpus.failures
    assert asked and list(corpus.segments())
    assert [name for name, model in lanes.items() if model] == ["rescore"]
    assert "align" in lanes
