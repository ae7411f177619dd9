"""The concordancer's files, for (No)Sketch Engine: a token a line, and the registry."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from html import escape
from itertools import groupby
from pathlib import Path

from onrecord.data.segment import Segment, edges, located, placed
from onrecord.exports.export import Export
from onrecord.exports.parlaspeech.layers import Tagger, Token
from onrecord.exports.parlaspeech.records import clip_name, record, speaker_info
from onrecord.readers.parlamint.columns import COLUMNS, LANGUAGES
from onrecord.system.escaping import one_line
from onrecord.text import load_language

ATTRIBUTES = ("word", "lemma", "pos", "feats")
SENTENCES, PHRASES = "jsonl", "concordancer/audio"  # where their audio lies in the release
LOCAL_SERVER = "http://localhost:8000"


class Vertical:
    """Writes one recording's sentences, and notes which of its phrases they play."""

    def __init__(self, tagger: Tagger, phrases: Sequence[Segment], audible: bool) -> None:
        self._tagger, self._phrases, self._audible = tagger, phrases, audible
        self._starts = [edges(phrase)[0] for phrase in phrases]
        self.played: set[int] = set()
        self.untagged = 0  # speeches without parts of speech

    def lines(self, sentences: Sequence[Segment]) -> Iterator[str]:
        for _, run in groupby(sentences, lambda each: (each.transcript, each.speech)):
            own = list(run)
            self.untagged += not any(tag.pos for tag in self._tagger.tags(own[0]))
            yield _tag("speech", {k.lower(): v for k, v in speaker_info(own[0]).items()})
            for sentence in own:
                yield from self._sentence(sentence)
            yield "</speech>\n"

    def _sentence(self, sentence: Segment) -> Iterator[str]:
        words = list(located(sentence))
        times = placed([word for word, _, _ in words], edges(sentence)[0])
        offsets = [start for _, start, _ in words]

        def phrase_of(token: Token) -> int:
            # Punctuation goes with the word that it touches.
            opens = token[0] == 0 or sentence.text[token[0] - 1].isspace()
            word = max(bisect_right(offsets, token[1] if opens else token[0]) - 1, 0)
            return max(bisect_right(self._starts, sum(times[word]) / 2) - 1, 0)

        yield _tag("s", {"id": record(sentence)["id"], "audio": self._link(SENTENCES, sentence)})
        end = -1
        for index, tokens in groupby(self._tagger.tokens(sentence), phrase_of):
            self.played.add(index)
            yield _tag("seg", {"audio": self._link(PHRASES, self._phrases[index])})
            for start, stop, *annotation in tokens:
                values = (
                    one_line(value) or "-" for value in (sentence.text[start:stop], *annotation)
                )
                yield "<g/>\n" * (start == end) + escape("\t".join(values), quote=False) + "\n"
                end = stop
            yield "</seg>\n"
        yield "</s>\n"

    def _link(self, folder: str, segment: Segment) -> str:
        return f"{folder}/{clip_name(segment)}" if self._audible else ""


def registry(export: Export, vertical: Path) -> str:
    """The corpus's configuration. `vertical` is where its tokens will finally lie."""
    language = load_language(export.corpus.language)
    template = (export.audio_url or LOCAL_SERVER).rstrip("/").replace("%", "%%") + "/%s"
    audio = ["ATTRIBUTE audio {", f"  URLTEMPLATE {_quoted(template)}", '  MEDIATYPE "audio"', "}"]
    subcorpora = "speech.date|speech.speaker_role|speech.speaker_party|speech.party_status"
    settings = {
        "NAME": export.name,
        "PATH": f"{export.path}-index/",  # outside the release, which a later export replaces
        "VERTICAL": str(vertical),
        "ENCODING": "UTF-8",
        "LANGUAGE": LANGUAGES.get(language.code, language.code),
        **({"RIGHTTOLEFT": "1"} if language.right_to_left else {}),
        "DOCSTRUCTURE": "speech",
        "SHORTREF": "=speech.speaker_name,=speech.date",
        "FULLREF": ",".join(["s.id", "s.audio", *(f"speech.{name.lower()}" for name in COLUMNS)]),
        "SUBCORPATTRS": f"{subcorpora}|speech.speaker_gender,speech.speaker_name",
    }
    structures = {
        "speech": [f"ATTRIBUTE {name.lower()}" for name in COLUMNS],
        "s": ["ATTRIBUTE id", *audio],
        "seg": audio,
        "g": ["DISPLAYTAG 0", 'DISPLAYBEGIN "_EMPTY_"'],
    }
    lines = [f"{key} {_quoted(value)}" for key, value in settings.items()]
    lines += ["", *(f"ATTRIBUTE {name}" for name in ATTRIBUTES)]
    for name, items in structures.items():
        lines += ["", f"STRUCTURE {name} {{", *(f"  {item}" for item in items), "}"]
    return "\n".join(lines) + "\n"


def _tag(name: str, attributes: dict[str, str]) -> str:
    values = {k: escape(one_line(v), False).replace('"', "&quot;") for k, v in attributes.items()}
    return f"<{name}" + "".join(f' {key}="{value}"' for key, value in values.items()) + ">\n"


def _quoted(value: str) -> str:
    return '"' + one_line(value).replace('"', "'") + '"'
