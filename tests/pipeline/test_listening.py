"""When a build teaches and listens, with a listener that peeks at the recognised words."""

import json

import fakes
import pytest
import soundfile

import onrecord
from onrecord import listen
from onrecord.align.forced import emissions_of
from onrecord.data.recognition import Recognition
from onrecord.listen.recognised import read_recognised
from onrecord.listen.taught import Outcome, TaughtListener
from onrecord.match import candidates
from onrecord.teach import self_training as teach


@pytest.fixture
def add(tmp_path, monkeypatch):
    """Adds a sitting whose words only the listener knows."""
    said = {}

    def add(name, turns):
        fakes.sitting(tmp_path / "input", name, turns)
        length = soundfile.info(tmp_path / "input" / f"{name}.wav").frames
        said[length] = (tmp_path / "input" / f"{name}.ctm").rename(tmp_path / f"{name}.ctm")

    def hear(listener, source, language, *_):
        heard = read_recognised(said[source.sound.length], language)
        return Recognition(heard, emissions_of(heard))

    def learn(sources, language, settings, index, load_script, folder, progress):
        assert candidates(hear(None, sources[0], language).heard, index)
        taught = Outcome(True, False, "Taught.", digest=str(len(sources)))
        taught.save(folder)
        return taught

    monkeypatch.setattr(TaughtListener, "listen", hear)
    monkeypatch.setattr(listen, "missing_letters", lambda *_: "þ")
    monkeypatch.setattr(TaughtListener, "warm", lambda _: None)
    monkeypatch.setattr(teach, "self_train", learn)
    add("one", fakes.speeches(1, count=2))
    return add


def build(folder, output="corpus", **options):
    return fakes.build(folder / "input", folder / output, **{"model": "taught"} | options)


def test_a_listener_is_taught_once_and_again_on_request_or_after_tenfold_growth(
    add, tmp_path, done
):
    assert len(list(build(tmp_path).segments())) == 6
    add("two", fakes.speeches(2, count=2))
    assert build(tmp_path).listener == "taught"
    assert (done["teach"], done["listen"]) == (1, 2)
    build(tmp_path, relearn=True)
    assert (done["teach"], done["listen"]) == (2, 4)
    add("long", fakes.speeches(3, count=2) + [{"said": "la. " * 800}])  # noqa: RUF005
    build(tmp_path)
    assert (done["teach"], done["listen"], done["decode"]) == (3, 7, 3)


def test_another_corpus_can_lend_its_listener(add, tmp_path, done):
    lender = build(tmp_path)
    assert list(build(tmp_path, "other", model=lender.path).segments()) == list(lender.segments())
    assert done["teach"] == 1


def test_only_pruned_caches_make_an_edited_record_listen_again(add, tmp_path, done):
    add("two", fakes.speeches(2, count=2))
    build(tmp_path)
    for caches, listened in (False, 2), (True, 3):
        onrecord.prune(tmp_path / "corpus", caches=caches)
        with (tmp_path / "input" / "one-record.jsonl").open("a") as record:
            print(json.dumps({"text": "An afterthought."}), file=record)
        assert len(list(build(tmp_path).segments())) == 12
        assert done["listen"] == listened


def test_an_ngram_model_decodes_again_without_listening(add, tmp_path, done):
    build(tmp_path)
    assert len(list(build(tmp_path, ngram=True).segments())) == 6
    (arpa,) = (tmp_path / "corpus").rglob("*.arpa")
    build(tmp_path, ngram=arpa, beam=5)
    assert (done["listen"], done["train_ngram"], done["beam_search"]) == (1, 1, 2)


def test_letters_that_cannot_be_heard_are_named(add, tmp_path, capsys):
    build(tmp_path, quiet=False)
    assert "cannot hear these letters of the transcripts: þ" in capsys.readouterr().err


def test_an_unknown_model_is_refused_before_anything_is_written(add, tmp_path):
    (tmp_path / "model").mkdir()
    with pytest.raises(onrecord.UsageError, match="not a model folder"):
        build(tmp_path, model=tmp_path / "model")
    assert not (tmp_path / "corpus").exists()


def test_a_taught_listener_is_remembered_under_the_topic_of_the_first_release(add, tmp_path):
    """If it changes, every stored corpus teaches again."""
    learned = json.loads(build(tmp_path).store.ledger.read_text())["learned"]
    assert "listener en 1 taught 1 None" in learned
