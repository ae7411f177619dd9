"""EXMARaLDA basic transcriptions, each beside its recording.

A speaker's transcription tier has an event for each word, and annotation
tiers give the spoken forms and, for whole segments, the text, the verdict and the record's text.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from lxml.builder import E
from lxml.etree import ElementTree, _Element

from onrecord.data.facts import as_text, fact, gender
from onrecord.exports import sound
from onrecord.exports.export import Export
from onrecord.exports.tiers import Utterance, utterances
from onrecord.system.escaping import file_name, one_line

Event = tuple[int, int, str]


def write(export: Export) -> None:
    export.run(_write)


def _write(export: Export, recording: str) -> None:
    audio = sound.whole(export, recording, ".wav")
    found, length = utterances(export, recording)
    speakers = defaultdict(list)
    for each in found:
        if each.words:
            speakers[each.speaker].append(each)
    edges = {edge for each in found for word in each.words for edge in (word.start, word.end)}
    points = {time: f"T{index}" for index, time in enumerate(sorted({0, length, *edges}))}
    about = E(
        "meta-information",
        E("project-name", one_line(export.name)),
        E("transcription-name", one_line(recording)),
        E("referenced-file", url=audio.name if audio else ""),
        E("ud-meta-information", *_information(export.corpus.recordings[recording].meta)),
        E("comment"),
        E("transcription-convention"),
    )
    table = E("speakertable")
    timeline = (E("tli", id=name, time=str(time / 1000)) for time, name in points.items())
    body = E("basic-body", E("common-timeline", *timeline))
    for number, (name, own) in enumerate(speakers.items()):
        table.append(_speaker(f"SPK{number}", name, own[0].segment.meta))
        for category, events in _tiers(own).items():
            tier = E("tier", id=f"TIE{len(body) - 1}", speaker=f"SPK{number}", category=category)
            tier.set("type", "t" if category == "v" else "a")
            tier.set("display-name", f"{name} [{category}]")
            tier.extend(E("event", text, start=points[a], end=points[b]) for a, b, text in events)
            body.append(tier)
    document = ElementTree(E("basic-transcription", E("head", about, table), body))
    with (export.out / f"{file_name(recording)}.exb").open("wb") as file:
        document.write(file, encoding="UTF-8", xml_declaration=True, pretty_print=True)


def _tiers(own: list[Utterance]) -> dict[str, list[Event]]:
    """An annotation must span an unbroken chain of events, so a word takes the pause after it."""
    tiers: dict[str, list[Event]] = defaultdict(list)
    for each in own:
        ends = [word.start for word in each.words[1:]] + [each.words[-1].end]
        for word, end in zip(each.words, ends, strict=True):
            tiers["v"].append((word.start, end, word.text + " "))
            tiers["spoken"].append((word.start, end, word.spoken))
        for name, text in ("text", each.text), ("verdict", each.verdict), ("record", each.record):
            if text:
                tiers[name].append((each.words[0].start, ends[-1], text))
    return tiers


def _speaker(id: str, name: str, meta: Mapping[str, Any]) -> _Element:
    language = fact(meta, "language")
    own = {key: value for key, value in meta.items() if key.lower().startswith("speaker_")}
    party = {"party": meta["party"]} if "party" in meta else {}
    return E(
        "speaker",
        E("abbreviation", name),
        E("sex", value=gender(meta) or "u"),
        E("languages-used", *([E("language", lang=file_name(language))] if language else [])),
        E("l1"),
        E("l2"),
        E("ud-speaker-information", *_information(party | own)),
        E("comment"),
        id=id,
    )


def _information(meta: Mapping[str, Any]) -> Iterator[_Element]:
    for key, value in meta.items():
        yield E("ud-information", one_line(as_text(value) or ""), {"attribute-name": one_line(key)})
