"""The words, comments and annotation inside a TEI utterance."""

from functools import lru_cache

from onrecord.data.transcript import Tag
from onrecord.readers.draft import Draft
from onrecord.readers.markup import Element, local, text_of

COMMENTS = ("note", "gap", "vocal", "kinesic", "incident", "head")
SILENT = ("linkGrp", "measure", "pb", "anchor", "desc")

Token = tuple[str, str, str, str, str]  # text, the space after it, lemma, part of speech, features
_local = lru_cache(maxsize=256)(local)


def speak(draft: Draft, parent: Element) -> None:
    draft.say(parent.text)
    for element in parent:
        tag = local(element.tag)
        if tag == "s":
            sentence(draft, element)
        elif tag in COMMENTS:
            comment(draft, element)
        elif tag not in SILENT:
            speak(draft, element)
        if tag in ("seg", "p"):
            draft.paragraph()
        elif tag == "lb":
            draft.space()
        if tag != "s" or (element.tail or "").strip():
            draft.say(element.tail)


def comment(draft: Draft, element: Element) -> None:
    tag = local(element.tag)
    kind = "heading" if tag == "head" else element.get("type") or element.get("reason") or tag
    description = element.find("{*}desc")
    draft.note(kind, text_of(element if description is None else description))


def sentence(draft: Draft, element: Element) -> None:
    if (element.text or "").strip():  # split into sentences, but not into words
        start = draft.length + bool(draft.length)
        draft.space()
        speak(draft, element)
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
            comment(draft, element)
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
