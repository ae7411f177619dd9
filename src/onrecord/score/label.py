"""A recording's restored words, forced through its emissions: their times, and their doubts."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import expit, logit

from onrecord.align.chain import Chain
from onrecord.align.forced import ForcedAlignment, forced_align
from onrecord.align.timing import timed
from onrecord.data.alignment import PLACED_WORD, Alignment, Verdict
from onrecord.data.recognition import Recognition
from onrecord.data.sound import RATE, Audio
from onrecord.score.evidence import Evidence, emissions_for
from onrecord.score.features import COLUMN, features
from onrecord.score.habits import USUAL_RATE, Columns
from onrecord.score.odds import Odds, edited
from onrecord.score.restoration import USUAL_SLIPS, Restored
from onrecord.score.weights import Weights
from onrecord.text import Language

AS_WRITTEN = 0.3  # of the doubt in a restored word, the share that the record was right after all
SELDOM = 0.1  # how often a word that the clerks habitually mend is said as they print it
FEW_SLIPS, FEW_SLIPS_ALONE = 0.08, 0.4  # of the words, with a second look and without
COUNTED = "surprise", "written", "heard", "heard_more", "transcribed", "transcribed_more"
ACOUSTIC = "letters", "pace", "presence", "cost", "missing", "extra", "fringe", "murmur", "loud"


class Label:
    def __init__(
        self,
        evidence: Evidence,
        parts: Sequence[Restored],
        recognition: Recognition,
        language: Language,
        audio: Audio | None,
    ) -> None:
        self.evidence, self.parts = evidence, parts
        self.recognition, self.language, self.audio = recognition, language, audio
        self.emissions = emissions = emissions_for(recognition, evidence.hushed)
        self.tokens = [token for part in parts for token in part.tokens]
        self.said = np.array([bool(token.reading) for token in self.tokens])
        self.verdicts = np.array([token.verdict for token in self.tokens], np.uint8)
        self.words = np.array([token.word for token in self.tokens])
        self.links = links = evidence.line.words[self.words]

        forms = list(evidence.line.forms)
        numbers = {form: number for number, form in enumerate(forms)}
        for n in np.flatnonzero(self.said & (self.verdicts != Verdict.SPOKEN)).tolist():
            form = (self.tokens[n].reading,)
            if form not in numbers:
                numbers[form] = len(forms)
                forms.append(form)
            links["form"][n] = numbers[form]
        stretches = self._by_token([p.label.stretches[p.label.slots["stretch"]] for p in parts])
        links["earliest"] = emissions.ends[stretches["first"]]
        links["latest"] = emissions.starts[stretches["last"] - 1]
        self.line = replace(evidence.line, words=links[self.said], forms=tuple(forms))
        self.aligned = forced_align(emissions, self.line, language)

    def columns(self, odds: Sequence[Odds]) -> Columns:
        """What speaks against each word that was said."""
        own = {
            name: self._by_token([part.columns[name] for part in self.parts])[self.said]
            for name in self.parts[0].columns
        }
        sound = self.audio.sound if self.audio else None
        rows = features(self.emissions, self.line, self.aligned, self.language, sound)
        joined = np.diff(self.line.words["sentence"]) == 0

        def beside(values: np.ndarray) -> np.ndarray:
            return np.append(0, values[:-1] * joined) + np.append(values[1:] * joined, 0)

        doubt, restored = own["doubt"].clip(0, 1), self.verdicts[self.said] != Verdict.SPOKEN
        starts, ends = (
            self.emissions.starts[self.aligned.firsts],
            self.emissions.ends[self.aligned.lasts],
        )
        pauses = (
            np.pad(
                (starts[1:] - ends[:-1]).clip(0, RATE // 2),
                1,
                "constant",
                constant_values=RATE // 2,
            )
            / RATE
        )
        return {
            "always": np.ones(len(rows)),
            "doubt": np.log(doubt + 0.002) + 4,
            "doubt_beside": np.log(beside(doubt) + 0.004) + 4,
            "odds": logit(edited(odds, rows).clip(0.001, 0.999)) + 4,
            "rate": np.log(own["rate"] / USUAL_RATE),
            "slips": np.log(own["slips"] / USUAL_SLIPS),
            "restored": restored,
            "alone": restored * 4 * np.minimum(pauses[:-1], pauses[1:]),  # as a hesitation is
            "foreign": own["foreign"],
            "prone": np.log1p(20 * own["prone"]),
            "restored_beside": beside(own["written"]) > 0,
            "slip": own["heard"] > 0,
            "both": np.log1p(np.minimum(own["heard"], own["transcribed"])),
            "outer": beside(np.ones(len(rows))) < 2,
            **{name: np.log1p(own[name]) for name in COUNTED},
            **{name: rows[:, COLUMN[name]] for name in ACOUSTIC},
        }

    def scores(self, weights: Weights, odds: Sequence[Odds]) -> np.ndarray:
        """The probability that each word that was said is right."""
        columns = self.columns(odds)
        # The better a listener, the more its clear objections are worth. The weights were fitted
        # on no listener that is all but flawless, so they are not asked beyond what they saw.
        fewest = FEW_SLIPS if np.any(columns["surprise"]) else FEW_SLIPS_ALONE
        trust = (1 - np.exp(columns["slips"]) * USUAL_SLIPS / fewest).clip(0)
        columns["slips"] = columns["slips"].clip(np.log(FEW_SLIPS / USUAL_SLIPS))
        scores = weights.scores(columns) * (1 - trust * expit(columns["odds"] - 4) ** 2)
        return scores * np.where(self.unspellable(), SELDOM, 1)

    def unspellable(self) -> np.ndarray:
        """Whether each word that was said is written in a form that is known to be seldom said."""
        habits = self.evidence.lexicon.habits
        return np.array([habits.get(t.reading) == "" for t in self.tokens if t.reading])

    def restored(self, scores: np.ndarray) -> tuple[Alignment, np.ndarray]:
        """A row for every token of the sentences found; and each one's word of the chain."""
        alignment = self._timed(self.line, self.aligned)
        sentence = self.links["sentence"]
        found = np.flatnonzero(np.isin(sentence, self.line.words["sentence"][self.aligned.found]))
        tokens, said = [self.tokens[n] for n in found], np.flatnonzero(self.said[found])

        words = np.zeros(len(found), PLACED_WORD)
        words["sentence"] = np.unique(sentence[found], return_inverse=True)[1]
        words["start"] = words["end"] = -1
        words[["start", "end"]][said] = alignment.words[["start", "end"]]
        words["verdict"], words["score"][said] = self.verdicts[found], scores[self.aligned.found]
        starts, ends = self.links["char_start"][found], self.links["char_end"][found]
        added, follows = words["verdict"] == Verdict.UNRECORDED, self._follows()[found]
        words["char_start"] = np.where(added & follows, ends, starts)
        words["char_end"] = np.where(added & ~follows, starts, ends)
        # A word for which the aligner finds no room stays in the label, and spoils it.
        words["score"][words["start"] < 0] = 0

        spoken, compared = [""] * len(found), [""] * len(found)
        for row, one, other in zip(
            said.tolist(), alignment.spoken, alignment.compared, strict=True
        ):
            spoken[row], compared[row] = one, other
        printed = self._capitalised([token.printed for token in tokens], found, words["sentence"])
        letters = alignment.letters.copy()
        letters["word"] = said[letters["word"]]
        return replace(
            alignment,
            words=words,
            spoken=tuple(spoken),
            compared=tuple(compared),
            labels={n: each for n, each in enumerate(printed) if each != tokens[n].written},
            kinds={n: token.kind for n, token in enumerate(tokens) if token.kind},
            letters=letters,
        ), self.words[found]

    def recorded(self, scores: np.ndarray) -> tuple[Alignment, np.ndarray]:
        """The record's own words, doubted where the label differs. Also gives their numbers."""
        line = self.evidence.line
        aligned = forced_align(self.emissions, line, self.language)
        alignment = self._timed(line, aligned)
        own = np.zeros(len(self.tokens))
        own[self.said] = scores
        slipped = self._by_token([part.columns["heard"] for part in self.parts]) > 0
        plain = self.verdicts == Verdict.SPOKEN
        judged = np.where(plain & slipped & (own < 0.5), Verdict.CHANGED, self.verdicts)
        own = np.where(plain, own, AS_WRITTEN * (1 - own) * self.said)
        added = self.verdicts == Verdict.UNRECORDED
        chances, verdicts = np.zeros(len(line.words)), np.zeros(len(line.words), np.uint8)
        chances[self.words[~added]], verdicts[self.words[~added]] = (
            own[~added],
            judged[~added],
        )
        sentence = np.append(line.words["sentence"], -1)
        for word, chance in zip(
            self.words[added] - ~self._follows()[added], own[added], strict=True
        ):
            if sentence[word] == sentence[word + 1]:  # outside a sentence, an extra answers for it
                chances[word : word + 2] = np.minimum(chances[word : word + 2], chance)

        words = alignment.words.copy()
        unspoken = verdicts[aligned.found] == Verdict.UNSPOKEN
        unspoken &= (np.bincount(words["sentence"], ~unspoken & (words["start"] >= 0)) > 0)[
            words["sentence"]
        ]
        unspoken |= words["start"] < 0
        words["start"][unspoken] = words["end"][unspoken] = -1
        words["score"] = np.where(unspoken, 0, chances[aligned.found])
        words["verdict"] = np.where(
            unspoken, Verdict.UNSPOKEN, verdicts[aligned.found] != Verdict.SPOKEN
        )
        letters = alignment.letters[~unspoken[alignment.letters["word"]]]
        return replace(alignment, words=words, letters=letters), np.flatnonzero(aligned.found)

    def _timed(self, line: Chain, aligned: ForcedAlignment) -> Alignment:
        heard = self.recognition, self.emissions, line, aligned, self.language, self.audio
        return timed(*heard, self.evidence.hesitations)

    def _by_token(self, by_slot: Sequence[np.ndarray]) -> np.ndarray:
        slots = ([token.slot for token in part.tokens] for part in self.parts)
        return np.concatenate([each[own] for each, own in zip(by_slot, slots, strict=True)])

    def _follows(self) -> np.ndarray:
        """Whether each token comes after the written word that it stands beside."""
        written = np.where(self.verdicts != Verdict.UNRECORDED, self.words, -1)
        return np.maximum.accumulate(written) == self.words

    def _capitalised(
        self, printed: list[str], found: np.ndarray, sentence: np.ndarray
    ) -> list[str]:
        """A sentence's capital moves to its new first word."""
        tokens = [self.tokens[n] for n in found]
        for opening in np.flatnonzero(np.diff(sentence, prepend=-1)).tolist():
            rest = range(opening, len(tokens))
            old, new = (
                next(n for n in rest if tokens[n].written),
                next(n for n in rest if printed[n]),
            )
            if tokens[old].written[0].isupper():
                printed[new] = printed[new][0].upper() + printed[new][1:]
                usual = self.evidence.lexicon.print(tokens[old].reading)
                if new < old and usual.casefold() == printed[old].casefold():
                    printed[old] = usual
        return printed
