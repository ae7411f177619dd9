"""When a build teaches and listens, with a listener that peeks at the recognised words."""

import json
import shutil
from dataclasses import replace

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


def test_another_listener_is_planned_for_and_must_be_confirmed(add, tmp_path, done):
    call = tmp_path / "input", build(tmp_path).path
    assert not onrecord.plan(*call).new
    assert len(onrecord.plan(*call, level_floor=-40).new) == 1
    assert len(onrecord.plan(*call, model="nobody/not-downloaded").new) == 1
    with pytest.raises(onrecord.UsageError, match=r"level_floor .* listening to \d+ s"):
        build(tmp_path, level_floor=-40)
    assert done["listen"] == 1
    assert "level_floor from unset to -40" in build(tmp_path, level_floor=-40, yes=True).summary
    assert done["listen"] == 2


def test_a_failed_teaching_keeps_the_good_listener(add, tmp_path, monkeypatch, done):
    build(tmp_path)
    add("two", fakes.speeches(2, count=2))

    def fail(*arguments):
        (outcome := Outcome(False, False, "Too little matched.")).save(arguments[5])
        return outcome

    monkeypatch.setattr(teach, "self_train", fail)
    assert "The earlier listener is kept" in build(tmp_path, relearn=True).summary
    assert build(tmp_path).listener == "taught"
    assert (done["teach"], done["listen"]) == (2, 2)


def test_a_listener_is_taught_again_when_its_recordings_are_gone(add, tmp_path, done):
    corpus = build(tmp_path)
    add("two", fakes.speeches(2, count=2))
    build(tmp_path)
    summary = onrecord.remove(corpus, "one", workers=0, quiet=True).summary
    assert "listener, since most of what it was learned from is gone" in summary
    assert done["teach"] == 2


def test_a_listener_serves_only_its_own_language(add, tmp_path, done):
    lender = build(tmp_path)
    with pytest.raises(onrecord.UsageError, match="taught en, not fi"):
        build(tmp_path, "other", model=lender.path, language="fi")
    for language in "de", "en":
        build(tmp_path, language=language, yes=True)
    assert (done["teach"], done["listen"]) == (2, 2)


def test_a_corpus_of_format_1_grows_without_listening_again(add, tmp_path, done):
    fakes.sitting(tmp_path / "input", "given", fakes.speeches(5, count=2))
    store = (corpus := build(tmp_path)).store
    earlier = list(corpus.segments())
    ledger = json.loads(store.ledger.read_text())
    first = {key: ledger[key] for key in ("recordings", "transcripts", "seen")}
    learned = {t: {"key": e["key"], "size": e["size"]} for t, e in ledger["learned"].items()}
    store.ledger.write_text(json.dumps(first | {"learned": learned}))
    store.publish(replace(store.catalogue(), format=1))
    (store.listener() / "language.txt").unlink()
    key = learned["listener en 1 taught 1 None"]["key"]
    store.sign(key, {}, True)
    shutil.rmtree(tmp_path / "input")
    add("two", fakes.speeches(2, count=2))
    corpus = build(tmp_path)
    assert not corpus.failures and (done["teach"], done["listen"], done["decode"]) == (1, 2, 3)
    assert list(corpus.segments())[: len(earlier)] == earlier
