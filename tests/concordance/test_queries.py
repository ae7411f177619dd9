import re
import subprocess
import sys
from dataclasses import replace
from types import SimpleNamespace

import pytest
from concordance.stored import stored
from hypothesis import given
from hypothesis import strategies as st

from onrecord.concordance import QueryError, finding, search
from onrecord.concordance.automaton import Automaton
from onrecord.concordance.query import MAX_HIT, MAX_QUERY, parse
from onrecord.data.recording import Repeat
from onrecord.data.transcript import Tag
from onrecord.text import load_language

PLANS = {
    "monday": "The bill is good. The Bill, they said, was ~very *late. | We vote on +um the bills. "
    "<1> +hear +hear <1> | Good bill.",
    "tuesday": "We voted for the old +uh bill.",
}


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return stored(tmp_path_factory.mktemp("corpus"), PLANS)


def found(corpus, query, **options):
    return [hit.text for hit in search(corpus, query, **options)]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("the bill", ["The bill", "The Bill"]),
        ('"the bill"', ["The bill", "The Bill"]),
        ("BILL, they", ["Bill, they"]),
        ("vot*", ["vote", "voted"]),
        ("very", []),
        ('"Bill"', ["Bill"]),
        ("“Bill”", ["Bill"]),
        ('[word="good"%c]', ["good", "Good"]),
        ('[word="(?i)GOOD"]', ["good", "Good"]),
        ('[word=="g.od"]', []),
        ('[word="il"]', []),
        ('[lemma="vote"]', ["vote", "voted"]),
        ('[lemma="be" & word!="is"]', ["was"]),
        ('[!(word="is" | word="said") & (lemma="be" | lemma="say")]', ["was"]),
        ('"We" []{1,2} "the"', ["We vote on [um] the", "We voted for the"]),
        ('"the" "old"? "bills?"', ["the bills", "the old [uh] bill"]),
        ('"said" [word!="x"]+', ["said, was late"]),
        ('("is" | "voted" "for") []', ["is good", "voted for the"]),
        ('"good" []* "said"', ["good. The Bill, they said"]),
        ('"good" []* "said" within <s/>', []),
        ('"late" "We"', []),
        ('<s> [norm="good"]', ["Good"]),
        ('[norm="good"] </s>', ["good"]),
        ('[verdict="changed"]', ["late"]),
        ("hear", ["[hear]", "[hear]"]),
        ('[norm="good"] within <speech party="P2"/>', ["Good"]),
        ('[norm="good"] !within <speech Party="P2"/>', ["good"]),
        ('"We" within <speech speaker="Speaker .*" & recording!="monday" />', ["We"]),
        ('"The" [] within <s kept="false"/> within <speech date="2024.*"/>', ["The Bill"]),
    ],
)
def test_query(corpus, query, expected):
    assert found(corpus, query) == expected


def test_filters(corpus):
    assert found(corpus, "the bill", kept=True) == ["The bill"]
    assert found(corpus, "the bill", kept=False) == ["The Bill"]
    assert found(corpus, "we *", where={"party": "P1"}) == ["We vote"]
    assert found(corpus, "hear", unrecorded=False) == []
    assert found(corpus, "old bill", unrecorded=False) == ["old bill"]


def test_every_timed_word_is_a_hit(corpus):
    words = [w for s in corpus.segments(all=True) for w in s.words if w.start is not None]
    times = [(hit.start, hit.end) for hit in search(corpus, "[]")]
    assert times == [(word.start, word.end) for word in words]


def test_a_sitting_uploaded_twice_counts_once(tmp_path):
    plans = {"one": "Order now.", "two": "Order now."}
    corpus = stored(tmp_path, plans, repeats={"two": (Repeat(0, 10**6, "one"),)})
    assert [hit.recording for hit in search(corpus, "order")] == ["one"]


@pytest.mark.parametrize(
    ("query", "at", "cause"),
    [
        ('[word="a"', 9, "ends too soon: expected ]"),
        ("[word=a]", 6, "expected a value in quotes"),
        ('[word="a] []', 6, "never closed"),
        ('word="a"', 0, "expected"),
        ('[] [wrod="a"]', 4, "no wrod"),
        ('[party="P1"]', 1, 'within <speech party="P1"/>'),
        ('[word="("]', 6, "regular expression"),
        ('[word="a)|(b"]', 6, "regular expression"),
        ("[]{3,2}", 2, "empty"),
        ("[]{999999999}", 2, "at most 63"),
        ("[] within <p/>", 11, "no <p/>"),
        ('[] within <speech age="3"/>', 18, "no age"),
        ('[duration="long"]', 1, "duration>0.5"),
        ("[pause>]", 7, "a number"),
        ('[pos="ADJ"]', 1, "onrecord annotate"),
    ],
)
def test_errors_point_at_the_place(corpus, query, at, cause):
    with pytest.raises(QueryError, match=re.escape(cause)) as caught:
        search(corpus, query)
    assert str(caught.value).splitlines()[1:] == [f"  {query}", "  " + " " * at + "^"]


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("", "no words"),
        ("?!", "no words"),
        ("a" * (MAX_QUERY + 1), "limit is 5,000"),
        ("(([]{60}){60}){60}", "more than 63"),
        ("[" + "!" * 4000 + 'word="a"]', "nested too deeply"),
    ],
    ids=range(5),
)
def test_limits(corpus, query, cause):
    with pytest.raises(QueryError, match=cause):
        search(corpus, query)


def test_a_query_out_of_time_is_stopped(corpus):
    with pytest.raises(QueryError, match="stopped"):
        search(corpus, "[]* []", timeout=-1)


def test_neither_compiling_nor_waiting_for_the_processor_counts_as_time(corpus, monkeypatch):
    clock, scan = [0.0], finding.scanner(0)

    def compiling(*arguments):
        clock[0] = 100.0
        return scan(*arguments)

    monkeypatch.setattr(finding, "time", SimpleNamespace(thread_time=lambda: clock[0]))
    monkeypatch.setattr(finding, "scanner", lambda _: compiling)
    assert found(corpus, "vote", timeout=1) == ["vote"]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("[duration>0.3]", []),
        ('[norm="good" & duration>=0.3]', ["good", "Good"]),
        ("[pause>=1]", ["The", "[hear]", "Good", "We"]),
        ('[norm="the" & !pause>0]', ["the", "the"]),
        ('"the" [pause_after>=0.5]', ["the bills"]),
        ('<s> [rate>13 & word="Good|The|We"]', ["Good"]),
        ('"bill" within <s rate>13/>', ["bill"]),
        ('"Good" within <speech date>="2023-12" date<"2024-02"/>', ["Good"]),
        ('"Good" within <speech date>"2024-01-01"/>', []),
    ],
)
@pytest.mark.parametrize("batch", [4, 1000])
def test_measures(corpus, query, expected, batch, monkeypatch):
    monkeypatch.setattr(finding, "_BATCH", batch)
    assert found(corpus, query) == expected


def test_an_expression_that_backtracks_elsewhere_is_harmless(tmp_path):
    assert found(stored(tmp_path, {"a": "a" * 200 + "."}), '"(a|aa)+(a*)*b"') == []


@given(st.text('[]"()|&!=<>/{},*+?%c\\ word1s', max_size=20))
def test_any_text_is_answered_or_explained(corpus, query):
    try:
        assert len(search(corpus, query)) >= 0
    except QueryError as error:
        assert error.cause


LETTERS = "abbacabcccabaabbcbca"
PATTERNS = st.recursive(
    st.sampled_from("abc."),
    lambda part: st.one_of(
        st.builds("{}{}".format, part, part),
        st.builds("({}|{})".format, part, part),
        st.builds("({}){}".format, part, st.sampled_from(["?", "*", "+", "{2}", "{1,2}", "{2,}"])),
    ),
    max_leaves=4,
)


@pytest.fixture(scope="module")
def letters(tmp_path_factory):
    return stored(tmp_path_factory.mktemp("letters"), {"a": " ".join(LETTERS) + "."})


@given(PATTERNS)
def test_patterns_agree_with_regular_expressions(letters, pattern):
    import regex

    expected, reached = [], 0
    for start in range(len(LETTERS)):
        end = 0
        for stop in range(start + 1, len(LETTERS) + 1):
            if regex.fullmatch(pattern, LETTERS[start:stop]):
                end = stop
            elif end:
                break
        if end > reached:
            expected.append([start, reached := end])
    query = re.sub("[abc]", r'"\g<0>"', pattern).replace(".", "[]")
    assert search(letters, query).spans.tolist() == expected


def test_an_adjective_before_a_lemma(tmp_path):
    lexicon = {
        "Nove": ("nov", "ADJ", "Case=Nom|Number=Plur"),
        "tehnologije": ("tehnologija", "NOUN", "Case=Nom|Number=Plur"),
        "zelenoj": ("zelen", "ADJ", "Case=Dat|Number=Sing"),
        "tehnologiji": ("tehnologija", "NOUN", "Case=Dat|Number=Sing"),
        "tehnologiju": ("tehnologija", "NOUN", "Case=Acc|Number=Sing"),
        ".": (".", "PUNCT", ""),
    }

    def tagged(speech):
        tokens = re.finditer(r"\w+|\.", speech.text)
        tags = (Tag(*token.span(), *lexicon.get(token[0], ("x", "X", ""))) for token in tokens)
        return replace(speech, tags=tuple(tags))

    plan = "Nove tehnologije pomažu zelenoj tehnologiji. Trebamo tehnologiju."
    corpus = stored(tmp_path, {"sabor": plan}, "hr", speech=tagged)
    query = '[pos="ADJ"] [lemma="tehnologija"]'
    assert found(corpus, query) == ["Nove tehnologije", "zelenoj tehnologiji"]
    assert found(corpus, '[feats="Case=Dat" & pos="NOUN"]') == ["tehnologiji"]
    assert found(corpus, '[feats=".*Acc.*"]') == ["tehnologiju"]
    assert found(corpus, r'[word="p\w+" & word="[\w]{6}"]') == ["pomažu"]
    assert found(corpus, '"pomaz\u030cu"') == ["pomažu"]


def test_plain_words_ignore_the_script(tmp_path):
    corpus = stored(tmp_path, {"skupština": "Нове технологије долазе."}, "sr")
    assert found(corpus, "nove tehno*") == ["Нове технологије"]


@pytest.mark.parametrize(
    "query",
    [
        "the bill",
        '"[Tt]he" []{0,2} "bills?"',
        "<s> []",
        "<s> [pause>0.2] []",
        '[]+ "good" </s> within <s/>',
    ],
)
def test_the_compiled_scan_finds_the_same(corpus, query, monkeypatch):
    plain = found(corpus, query)
    monkeypatch.setattr("onrecord.concordance.automaton.WORTH_COMPILING", 0)
    assert found(corpus, query) == plain != []


def test_a_small_search_loads_no_heavy_library(corpus):
    code = (
        "import sys, onrecord; assert onrecord.Corpus(sys.argv[1]).search('bill*', sort='left');"
        "assert not {'numba', 'pandas'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", code, corpus.path], check=True)


@pytest.mark.parametrize(
    ("query", "longest"), [('"a" []{0,2} "b"', 4), ("[]+", MAX_HIT), ('("a" "b")* "c"', MAX_HIT)]
)
def test_an_open_repeat_counts_as_the_longest_hit(query, longest):
    assert Automaton(parse(query, load_language("en")).pattern).longest == longest
