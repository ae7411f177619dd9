"""Asking a second model about a draft: for its own transcript, and to weigh edits."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from onrecord.data.rescoring import GAP, WINDOW, Edit, Rescored, Rescorer
from onrecord.score.differences import Words, pair_words
from onrecord.score.draft import Draft
from onrecord.text import Language


class SecondLook:
    """The stretches of a draft, packed into windows and heard once."""

    def __init__(
        self,
        rescorer: Rescorer,
        flac: Path,
        draft: Draft,
        language: Language,
        progress: Callable[[float], None],
        *,
        transcribe: bool,
    ) -> None:
        self._language, self._windows = language, _packed(draft.stretches)
        spans = [draft.stretches[["start", "end"]][each].tolist() for each in self._windows]
        self._encoded = []
        for encoded in rescorer.encode(flac, spans, language, transcribe=transcribe):
            self._encoded.append(encoded)
            progress(1 / len(spans))

    def transcripts(
        self, heard: Sequence[Words], written: Sequence[Words]
    ) -> tuple[list[Words], dict[str, str], dict[str, str]]:
        """The model's words in each stretch, shared out as the listener's are; how it spells
        them; and in which stretch it spells one with an apostrophe."""
        found: list[list[str]] = [[] for _ in heard]
        spellings: dict[str, str] = {}
        elisions: dict[str, str] = {}
        for window, encoded in zip(self._windows, self._encoded, strict=True):
            known = {word for stretch in window for word in written[stretch]}
            printed, words, opens = self._words(encoded.transcript, known)
            within = {each for each, first in zip(printed, opens, strict=True) if not first}
            printed = [
                each if each in within or _is_pronoun(each) else each.lower() for each in printed
            ]
            spellings = dict(zip(words, printed, strict=True)) | spellings
            guides = [heard[stretch] or written[stretch] for stretch in window]
            owners = [n for n, guide in zip(window, guides, strict=True) for _ in guide]
            for first, last, start, end, _ in pair_words(sum(guides, ()), tuple(words)):
                if first == last and first and not opens[start]:
                    first = last = first - 1
                for n in range(start, end):
                    at = first + (n - start) * (last - first) // (end - start)
                    found[owner := owners[min(at, len(owners) - 1)]].append(words[n])
                    if "'" in printed[n]:
                        elisions[f"{owner} {words[n]}"] = printed[n]
        return list(map(tuple, found)), spellings, elisions

    def rescore(
        self, draft: Draft, edits: Sequence[Edit], printed: Callable[[str], str]
    ) -> Rescored:
        """`draft` has the same stretches as the one that was heard, and `edits` are in order."""
        found = Rescored(np.zeros(len(edits), "f4"), *np.zeros((2, len(draft.slots)), "f4"))
        firsts = np.array([edit.first for edit in edits], int)
        for window, encoded in zip(self._windows, self._encoded, strict=True):
            spans = [(a, b + 1) for a, b in draft.stretches[["slot", "end_slot"]][window].tolist()]
            slots = [slot for span in spans for slot in range(*span)]
            own = [n for span in spans for n in range(*np.searchsorted(firsts, span))]
            place = {slot: at for at, slot in enumerate(slots)}
            asked = [
                Edit(place[first], place[last], tuple(map(printed, words)))
                for first, last, words in map(edits.__getitem__, own)
            ]
            words, marks = ([each[n] for n in slots] for each in (draft.printed, draft.marks))
            answer = encoded.rescore(words, marks, asked)
            found.gains[own], found.costs[slots], found.probabilities[slots] = answer
        return found

    def _words(self, text: str, known: set[str]) -> tuple[list[str], list[str], list[bool]]:
        """Each word as printed, as read (if possible as a `known` one), and if it is first."""
        language, rows = self._language, list[tuple[str, str, bool]]()
        parts = language.word.split(text)
        for before, word in zip(parts[::2], parts[1::2], strict=False):
            readings = language.say(word) or (language.fold(word),)
            reading = next((each for each in readings if each in known), readings[0])
            if reading and reading not in language.fillers:
                rows.append((word, reading, not rows or bool(re.search("[.!?]", before))))
        return [row[0] for row in rows], [row[1] for row in rows], [row[2] for row in rows]


def _is_pronoun(word: str) -> bool:
    """English has one word that keeps its capital inside a sentence, and is no name."""
    return word.startswith("I'")


def _packed(stretches: np.ndarray) -> list[list[int]]:
    """Fill windows in order of time, going back to put a short stretch where there is room."""
    windows: list[list[int]] = []
    room: list[int] = []
    for number, length in enumerate((stretches["end"] - stretches["start"] + GAP).tolist()):
        at = next((n for n in range(max(len(room) - 2, 0), len(room)) if room[n] >= length), -1)
        if at < 0:
            windows.append([])
            room.append(WINDOW)
        windows[at].append(number)
        room[at] -= length
    return windows
