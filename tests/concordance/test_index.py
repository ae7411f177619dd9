import os
import re
import sys
from collections import Counter
from importlib.machinery import ModuleSpec
from itertools import pairwise
from types import ModuleType
from types import SimpleNamespace as Object

import fakes
import pytest
from concordance.stored import stored

import onrecord
from onrecord import review
from onrecord.concordance import annotate, search
from onrecord.data.transcript import Tag
from onrecord.errors import UsageError
from onrecord.store.tags import Annotations, tag_words

PLANS = {"monday": "We vote now.", "tuesday": "They voted late."}


def indexed(corpus, query):
    """The hits, and how many recordings had to be read for them."""
    calls = []
    hits = search(corpus, query, progress=lambda *call: calls.append(call))
    return [hit.text for hit in hits], len(calls)


def test_only_changed_recordings_are_read_again(tmp_path):
    assert indexed(stored(tmp_path, PLANS), "vot*") == (["vote", "voted"], 2)
    assert indexed(stored(tmp_path, PLANS), "vot*") == (["vote", "voted"], 0)
    changed = stored(tmp_path, PLANS | {"tuesday": "Voters wait."})
    assert indexed(changed, "vot*") == (["vote", "Voters"], 1)
    assert indexed(stored(tmp_path, {"monday": PLANS["monday"]}), "vot*") == (["vote"], 0)
    assert len(list(tmp_path.glob("search/*/*"))) == 2


def test_workers_index_a_large_corpus(tmp_path, monkeypatch):
    monkeypatch.setattr("onrecord.concordance.index._WORTH_WORKERS", 0)
    assert indexed(stored(tmp_path, PLANS), "vot*") == (["vote", "voted"], 2)


def test_a_damaged_index_is_made_again(tmp_path):
    corpus = stored(tmp_path, PLANS)
    search(corpus, "vote")
    for file in [*tmp_path.glob("search/parts/*"), *tmp_path.glob("search/merged/*/tables")]:
        file.write_bytes(file.read_bytes()[:50])
    assert len(search(corpus, "vot*")) == 2


@pytest.mark.parametrize("plans", [{}, {"silent": ""}])
def test_a_corpus_without_words(tmp_path, plans):
    hits = search(stored(tmp_path, plans), "[] []", sort="left")
    assert (list(hits), hits.per_million, hits.frequencies()) == ([], 0, [])


def test_search_follows_judgements(tmp_path):
    corpus = stored(tmp_path, PLANS)
    monday, tuesday = corpus.segments()
    assert len(search(corpus, "vot*", kept=True)) == 2
    review.load(tmp_path).record(monday, "wrong")
    review.load(tmp_path).record(tuesday, "corrected", "They voted, very late.")
    assert [hit.right for hit in search(corpus, "vot*", kept=True)] == [", very late."]


def test_a_word_that_the_tagger_took_apart():
    tags = [Tag(0, 4, "ב", "ADP"), Tag(0, 4, "בית", "NOUN", "Number=Sing"), Tag(4, 5, ".", "PUNCT")]
    assert tag_words(tags, [(0, 5), (7, 9)]) == [("ב|בית", "ADP|NOUN", "Number=Sing"), ("", "", "")]


def test_lemmas_need_no_tagger(tmp_path):
    corpus = stored(tmp_path, PLANS)
    speech = corpus.transcripts["tuesday-record"].speeches[0]
    assert Annotations(corpus).tags("tuesday-record", speech)[1] == Tag(5, 10, "vote")


def test_annotate_stores_tags_that_search_then_uses(tmp_path, monkeypatch):
    def pipeline(text):
        """Stanza's document, from a tagger that takes every word in v for a verb."""
        tokens = []
        for word in re.findall(r"\w+|\S", text):
            pos = "VERB" if word[0] == "v" else "X"
            tokens.append(
                Object(text=word, words=[Object(text=word, lemma=None, upos=pos, feats=None)])
            )
        return Object(sentences=[Object(tokens=tokens)])

    def load(_, *, download_method, **options):
        assert download_method == "reuse_resources"  # else it goes online at every start
        return pipeline

    stanza = ModuleType("stanza")
    stanza.__spec__, stanza.Pipeline = ModuleSpec("stanza", None), load
    monkeypatch.setitem(sys.modules, "stanza", stanza)
    corpus = stored(tmp_path, PLANS)
    search(corpus, "vote")
    assert (annotate(corpus), annotate(corpus)) == (2, 0)
    assert indexed(corpus, '[pos="VERB"]') == (["vote", "voted"], 2)


def test_classla_fetches_its_models_only_once(tmp_path, monkeypatch):
    classla, fetched = ModuleType("classla"), []
    classla.__spec__ = ModuleSpec("classla", None)
    classla.download = lambda *_, **__: fetched.append(lambda text: Object(sentences=[]))
    classla.Pipeline = lambda *_, **__: fetched[0]
    monkeypatch.setitem(sys.modules, "classla", classla)
    for name in "ab":
        assert annotate(stored(tmp_path / name, PLANS), tagger="classla") == 2
    assert len(fetched) == 1


def test_a_read_only_corpus_is_indexed_in_the_users_cache(tmp_path, monkeypatch):
    corpus, access = stored(tmp_path / "corpus", PLANS), os.access
    monkeypatch.setattr("platformdirs.user_cache_path", lambda _: tmp_path / "cache")
    monkeypatch.setattr(os, "access", lambda at, how: at != corpus.path and access(at, how))
    before = set(corpus.path.rglob("*"))
    assert [indexed(corpus, "vot*") for _ in range(2)] == [(["vote", "voted"], n) for n in (2, 0)]
    assert len(search(corpus, "vot*", unrecorded=False)) == 2
    assert set(corpus.path.rglob("*")) == before


def test_a_missing_tagger_names_its_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "stanza", None)
    with pytest.raises(UsageError, match=re.escape("onrecord[annotate]")):
        annotate(stored(tmp_path, PLANS))


def test_parlamint_annotation_reaches_search(shared, tmp_path):
    record = shared / "samples/parlamint/v2/ParlaMint-HR/ParlaMint-HR_S11.ana.xml"
    speeches = onrecord.read(record).speeches
    fakes.sitting(tmp_path, "sabor", [(each.speaker, each.text) for each in speeches], audio=False)
    corpus = fakes.build([tmp_path / "sabor.ctm", record], tmp_path / "corpus", language="hr")
    expected = [
        speech.text[one.start : two.end]
        for speech in speeches
        for one, two in pairwise(speech.tags)
        if (one.pos, two.pos) == ("ADJ", "NOUN")
    ]
    found = [hit.text for hit in search(corpus, '[pos="ADJ"] [pos="NOUN"] within <s/>')]
    assert expected
    assert not Counter(expected) - Counter(found)  # search also steps over punctuation
