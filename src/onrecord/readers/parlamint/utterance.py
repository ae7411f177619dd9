"""The words, comments and annotation inside a TEI utterance."""

from functools import lru_cache

from onrecord.data.transcript import Tag
from onrecord.readers.draft import Draft
from onrecord.readers.markup import Element, local, text_of

COMMENTS = ("note", "gap", "vocal", "kinesic", "incident", "head")
SILENT = ("linkGrp", "measure", "pb", "anchor", "desc")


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
    _tokens(draft, element)
    if len(draft.tags) > first:
        draft.sentences.append((draft.tags[first].start, draft.length))


def _tokens(draft: Draft, parent: Element) -> None:
    for element in parent:
        tag = local(element.tag)
        if tag == "w" or tag == "pc":
            _token(draft, element)
        elif tag in COMMENTS:
            comment(draft, element)
        elif tag not in SILENT:
            _tokens(draft, element)


def _token(draft: Draft, token: Element) -> None:
    surface = (token.text or "").strip()
    if len(token):  # a fused word: one tag, with the values of its parts joined
        surface = text_of(token)
        parts = [(part.get("lemma", ""), *_morphology(part.get("msd", ""))) for part in token]
        lemma, pos, feats = ("+".join(values) for values in zip(*parts, strict=True))
        feats = "|".join(dict.fromkeys(filter(None, feats.replace("+", "|").split("|"))))
    else:
        lemma, (pos, feats) = token.get("lemma", surface), _morphology(token.get("msd", ""))
    if surface:
        start = draft.say(surface)
        draft.tags.append(Tag(start, draft.length, lemma, pos or token.get("pos", ""), feats))
    if token.get("join") not in ("right", "both"):
        draft.space()


@lru_cache(maxsize=8192)
def _morphology(msd: str) -> tuple[str, str]:
    """The part of speech and the features in "UPosTag=NOUN|Case=Nom"."""
    first, _, feats = msd.partition("|")
    return (first.partition("=")[2], feats) if first.lower().startswith("upostag=") else ("", msd)
