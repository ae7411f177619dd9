import numpy as np
import pytest
from match.archives import record, say, sentences

from onrecord.match import find_repeats, footprint, match

TEXTS = sentences(120, 30)
SCRIPTS = [record(TEXTS), record(sentences(40, 31), "other")]


def repeated(cer=0.0, **recordings):
    """For each recording, map the texts whose middles lie in a repeat to its original."""
    heard = {name: say(texts, cer) for name, texts in recordings.items()}
    placed = {name: footprint(match(words, SCRIPTS), words) for name, (words, _) in heard.items()}
    found = {}
    for name, repeats in find_repeats(placed).items():
        words, sources = heard[name]
        middles = np.bincount(sources, (words.starts + words.ends) / 2) / np.bincount(sources)
        found[name] = {
            n: repeat.original
            for n, middle in enumerate(middles)
            for repeat in repeats
            if repeat.start <= middle < repeat.end
        }
    return found


@pytest.mark.parametrize("size", [2, 120])
def test_second_upload_is_all_repeat(size):
    found = repeated(0.15, first=TEXTS[:size], second=TEXTS[:size])
    assert found == {"first": {}, "second": dict.fromkeys(range(size), "first")}


@pytest.mark.parametrize("overlap", [1, 3, 30])
def test_overlapping_parts_in_either_order(overlap):
    early, late = TEXTS[: 60 + overlap], TEXTS[60:]
    assert repeated(early=early, late=late)["late"] == dict.fromkeys(range(overlap), "early")
    assert repeated(late=late, early=early)["early"] == {60 + n: "late" for n in range(overlap)}


def test_whole_sitting_after_its_parts_keeps_what_they_lack():
    found = repeated(one=TEXTS[:40], two=TEXTS[40:80], three=TEXTS[100:], whole=TEXTS)
    expected = ["one"] * 40 + ["two"] * 40 + [None] * 20 + ["three"] * 20
    assert [found["whole"].get(n) for n in range(120)] == expected


def test_formula_said_in_both_parts_is_no_repeat():
    found = repeated(early=TEXTS[:60], late=[*TEXTS[60:90], *TEXTS[20:22], *TEXTS[90:]])
    assert found == {"early": {}, "late": {}}


def test_other_records_and_unmatched_recordings_repeat_nothing():
    found = repeated(one=TEXTS[:40], two=sentences(40, 31), none=sentences(9, 32))
    assert found == {"one": {}, "two": {}, "none": {}}
