"""A TEI component, or a corpus root with all its components."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, lru_cache

from onrecord.data.transcript import Speech, Tag, Transcript
from onrecord.readers.document import Document
from onrecord.readers.draft import Draft, finish
from onrecord.readers.markup import Element, local, parse, text_of
from onrecord.readers.parlamint import columns, layout, people
from onrecord.readers.parlamint.columns import Row
from onrecord.readers.parlamint.people import ID, LANG, Register

UNITS = ("Term", "Session", "Meeting", "Sitting", "Agenda")
BODIES = ("#parla.uni", "#parla.lower", "#parla.upper", "#parla.committee")
SUBCORPORA = ("#reference", "#covid", "#war")
ROLES = ("#chair", "#regular", "#guest")

COMMENTS = ("note", "gap", "vocal", "kinesic", "incident", "head")
SILENT = ("linkGrp", "measure", "pb", "anchor", "desc")

Token = tuple[str, str, str, str, str]  # text, the space after it, lemma, part of speech, features
_local = lru_cache(maxsize=256)(local)


def read(document: Document) -> Transcript:
    root = parse(document)
    if local(root.tag) != "teiCorpus":
        own = root.find("{*}teiHeader//{*}person") is not None
        register = Register([root]) if own else people.register(layout.headers(document.path))
        return _component(document, root, register)
    register = people.register([document.path, *layout.included(document.path)])
    sittings = [_component(document, tei, register) for tei in root.iterfind("{*}TEI")]
    for part in map(Document, layout.components(document.path)):
        sittings.append(_component(part, parse(part), register))
    if not sittings:
        raise document.error("is a corpus root, and none of the components that it lists is there")
    speeches = tuple(speech for sitting in sittings for speech in _dated(sitting))
    return Transcript(document.name, speeches, {"format": "parlamint"})


def _dated(sitting: Transcript) -> list[Speech]:
    return [replace(speech, meta=sitting.meta | speech.meta) for speech in sitting.speeches]


def _component(document: Document, tei: Element, register: Register) -> Transcript:
    published = columns.published(document.path)
    sitting = _sitting(tei, register)
    facts = cache(lambda who: register.speaker(who, sitting["Date"]))
    drafts: list[Draft] = []
    opening = Draft()  # gathers what is printed before the next speech
    for element, topic in _contents(tei):
        if local(element.tag) in COMMENTS:
            announces = local(element.tag) == "head" or element.get("type") == "speaker"
            _comment(opening if announces or opening.notes or not drafts else drafts[-1], element)
            continue
        id, languages = element.get(ID, ""), _languages(element)
        language = languages[0] if len(languages) == 1 else None
        row = sitting | facts(element.get("who", "").lstrip("#")) | _own(element, register)
        row["Lang"] = (
            "Multilingual" if language is None else register.languages.get(language, language)
        )
        row = columns.complete(row, published.get(id, {}))
        draft, opening = opening, Draft()
        draft.id, draft.speaker = id, columns.speaker(row)
        draft.meta = columns.speech_meta(row, agenda_item=topic, language=language)
        (_sentence if local(element.tag) == "s" else _speak)(draft, element)
        drafts.append(draft)
    whole = columns.complete(sitting, next(iter(published.values()), {}))
    meta = columns.transcript_meta(whole, people.language_of(tei))
    return Transcript(document.name, finish([*drafts, opening]), meta)


def _contents(element: Element, topic: str = "") -> Iterator[tuple[Element, str]]:
    """The speeches and the comments between them, each with the heading of its section."""
    tag = local(element.tag)
    if tag in ("u", "p", "seg", "s", *COMMENTS):
        yield element, topic
    elif tag not in ("teiHeader", "front", "back"):
        for child in element:
            if local(child.tag) == "head" and child.get("type") != "chairman":
                topic = text_of(child)
            yield from _contents(child, topic)


def _sitting(tei: Element, register: Register) -> Row:
    statement = "{*}teiHeader/{*}fileDesc/{*}titleStmt/"
    titles = tei.findall(statement + "{*}title[@type='sub']") or tei.findall(statement + "{*}title")
    meetings = [(m, m.get("ana", "").split()) for m in tei.iterfind(statement + "{*}meeting")]
    bodies = dict.fromkeys(ana for _, anas in meetings for ana in anas if ana in BODIES)
    date = tei.find("{*}teiHeader//{*}settingDesc//{*}date")
    row = {
        "Text_ID": tei.get(ID, "").removesuffix(".ana"),
        "Title": re.sub(r" ?\[ParlaMint[^]]*]$", "", text_of(people.english(titles))),
        "Date": "" if date is None else date.get("when") or date.get("from", ""),
        "Body": "|".join(map(register.label, bodies)),
        "Subcorpus": ",".join(
            register.label(a) for a in tei.get("ana", "").split() if a in SUBCORPORA
        ),
    }
    for unit in UNITS:
        pointer = f"#parla.{unit.lower()}"
        meeting = people.english(
            m for m, anas in meetings if any(a.startswith(pointer) for a in anas)
        )
        row[unit] = "" if meeting is None else text_of(meeting) or meeting.get("n", "")
    return row


def _own(speech: Element, register: Register) -> Row:
    pointers = speech.get("ana", "").split()
    return {
        "ID": speech.get(ID, ""),
        "Speaker_role": ";".join(register.label(p) for p in pointers if p in ROLES),
        "Topic": "|".join(register.label(p) for p in sorted(pointers) if p.startswith("topic:")),
    }


def _languages(speech: Element) -> list[str]:
    inherited = people.language_of(speech)
    return list({seg.get(LANG, inherited) for seg in speech.iterchildren("{*}seg")} or {inherited})


def _speak(draft: Draft, parent: Element) -> None:
    draft.say(parent.text)
    for element in parent:
        tag = local(element.tag)
        if tag == "s":
            _sentence(draft, element)
        elif tag in COMMENTS:
            _comment(draft, element)
        elif tag not in SILENT:
            _speak(draft, element)
        if tag in ("seg", "p"):
            draft.paragraph()
        elif tag == "lb":
            draft.space()
        if tag != "s" or (element.tail or "").strip():
            draft.say(element.tail)


def _comment(draft: Draft, element: Element) -> None:
    tag = local(element.tag)
    kind = "heading" if tag == "head" else element.get("type") or element.get("reason") or tag
    description = element.find("{*}desc")
    draft.note(kind, text_of(element if description is None else description))


def _sentence(draft: Draft, element: Element) -> None:
    own = [element.text, *(anchor.tail for anchor in element.iterchildren("{*}anchor"))]
    if "".join(filter(None, own)).strip():  # split into sentences, but not into words
        start = draft.length + bool(draft.length)
        draft.space()
        _speak(draft, element)
        draft.sentences.append((start, draft.length))
        return
    first = len(draft.tags)
    _say(draft, _tokens(draft, element, []))
    if len(draft.tags) > first:
        draft.sentences.append((draft.tags[first].start, draft.length))


def _tokens(draft: Draft, parent: Element, run: list[Token]) -> list[Token]:
    """Add tokens to the run, which is said in one piece before a comment or at the end."""
    for element in parent:
        tag = _local(element.tag)
        if tag == "w" or tag == "pc":
            get = element.get
            if len(element):
                surface, lemma, pos, feats = _fused(element)
            else:
                surface = " ".join((element.text or "").split())
                lemma, (pos, feats) = get("lemma", surface), _morphology(get("msd", ""))
            gap = "" if get("join") in ("right", "both") else " "
            run.append((surface, gap, lemma, pos or get("pos", ""), feats))
        elif tag in COMMENTS:
            _say(draft, run)
            _comment(draft, element)
        elif tag not in SILENT:
            _tokens(draft, element, run)
    return run


def _say(draft: Draft, run: list[Token]) -> None:
    worded = [token for token in run if token[0]]
    at = draft.say("".join([token[0] + token[1] for token in worded]))
    for surface, gap, lemma, pos, feats in worded:
        end = at + len(surface)
        draft.tags.append(Tag(at, end, lemma, pos, feats))
        at = end + len(gap)
    run.clear()


def _fused(word: Element) -> tuple[str, str, str, str]:
    """A word made of several has one tag, with the values of its parts joined."""
    parts = [(part.get("lemma", ""), *_morphology(part.get("msd", ""))) for part in word]
    lemma, pos, feats = ("+".join(values) for values in zip(*parts, strict=True))
    distinct = dict.fromkeys(filter(None, feats.replace("+", "|").split("|")))
    return text_of(word), lemma, pos, "|".join(distinct)


@lru_cache(maxsize=8192)
def _morphology(msd: str) -> tuple[str, str]:
    """The part of speech and the features in "UPosTag=NOUN|Case=Nom"."""
    first, _, feats = msd.partition("|")
    return (first.partition("=")[2], feats) if first.lower().startswith("upostag=") else ("", msd)
