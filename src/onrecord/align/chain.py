"""A recording's passages as one line of words, each with the times at which it may lie."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from onrecord.data.alignment import PLACED_SENTENCE
from onrecord.data.passage import Match
from onrecord.data.recognition import Hypothesis
from onrecord.data.script import Script
from onrecord.data.sound import RATE

LINK = np.dtype(
    [
        ("sentence", "i4"),
        ("char_start", "i4"),
        ("char_end", "i4"),
        ("form", "i4"),
        ("earliest", "i8"),
        ("latest", "i8"),
    ]
)
REACH = 2  # a word may move past this many anchors
LEEWAY = 2 * RATE  # beyond a passage's outermost anchors, and as much again for every two words


@dataclass(frozen=True, slots=True)
class Chain:
    transcripts: tuple[str, ...]
    sentences: np.ndarray  # PLACED_SENTENCE
    words: np.ndarray  # LINK; `earliest` and `latest` never fall
    forms: tuple[tuple[str, ...], ...]


def chain(match: Match, heard: Hypothesis, scripts: Sequence[Script]) -> Chain:
    by_name = {script.name: script for script in scripts}
    names = tuple(dict.fromkeys(passage.transcript for passage in match.passages))
    form_numbers: dict[tuple[str, ...], int] = {}
    sentences, words = [np.empty(0, PLACED_SENTENCE)], [np.empty(0, LINK)]
    count = 0
    for passage in match.passages:
        script = by_name[passage.transcript]
        written = script.words[passage.first : passage.last]
        numbers, sentence = np.unique(written["sentence"], return_inverse=True)

        aligned = np.empty(len(numbers), PLACED_SENTENCE)
        aligned["transcript"], aligned["sentence"] = names.index(script.name), numbers
        for field in ("speech", "char_start", "char_end"):
            aligned[field] = script.sentences[field][numbers]
        sentences.append(aligned)

        links = np.empty(len(written), LINK)
        links["sentence"] = sentence + count
        links["char_start"], links["char_end"] = written["char_start"], written["char_end"]
        forms = (script.forms[form] for form in written["form"].tolist())
        links["form"] = [form_numbers.setdefault(form, len(form_numbers)) for form in forms]
        links["earliest"], links["latest"] = _bounds(
            len(written), passage.anchors[:, 0] - passage.first, passage.anchors[:, 1], heard
        )
        words.append(links)
        count += len(numbers)

    line = np.concatenate(words)
    line["earliest"] = np.minimum.accumulate(line["earliest"][::-1])[::-1]
    line["latest"] = np.maximum.accumulate(line["latest"])
    return Chain(names, np.concatenate(sentences), line, tuple(form_numbers))


def _bounds(
    count: int, anchored: np.ndarray, anchors: np.ndarray, heard: Hypothesis
) -> tuple[np.ndarray, np.ndarray]:
    words = np.arange(count)
    before = np.searchsorted(anchored, words) - REACH
    after = np.searchsorted(anchored, words, "right") + REACH - 1
    starts, ends = heard.starts[anchors], heard.ends[anchors]
    ahead = LEEWAY + np.maximum(anchored[0] - words, 0) * LEEWAY // 2
    behind = LEEWAY + np.maximum(words - anchored[-1], 0) * LEEWAY // 2
    return (
        np.where(before < 0, starts[0] - ahead, starts.take(before, mode="clip")),
        np.where(after >= len(ends), ends[-1] + behind, ends.take(after, mode="clip")),
    )
