"""How many turns of real structured records are read under the right speaker.

python benchmarks/structured.py FOLDER

The turns are counted apart from the readers: by regular expressions on the file's text, by the
JSON module, or by Praat and pympi. A turn is right if its longest paragraph's first words are
found, in order, under a speaker who fits the name that the record prints. Where it prints an
office, such as "President", the speaker must not be somebody with another number too.
"""

import argparse
import html
import json
import re
import unicodedata
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import onrecord

OFFICE = re.compile(r"^(?:The|An|Le) |^\S+$")
ANYBODY = re.compile(r"(?i)members\b|^A Deputy$|^$")


class Turn(NamedTuple):
    name: str
    person: str  # the record's number for the speaker, if it has one
    paragraphs: list[str]


def plain(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", markup)).split())


def letters(text):
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", text).lower())


def first(pattern, text):
    return plain(found[1]) if (found := re.search(pattern, text, re.DOTALL)) else ""


def paragraphs(text, tag="p"):
    return [plain(each) for each in re.findall(rf"<{tag}\b[^>]*>(.*?)</{tag}>", text, re.DOTALL)]


def akoma(text):
    for speech in re.findall(r"<speech .*?</speech>", text, re.DOTALL):
        name = first(r"<from>(.*?)</from>", speech)
        yield Turn(
            first(r"\((.*)\)", name) or name, first('by="#(.*?)"', speech), paragraphs(speech)
        )


def bundestag(text):
    body = text[text.index("<sitzungsverlauf>") : text.index("</sitzungsverlauf>")]
    body = re.sub(
        r"<redner .*?<nachname>(.*?)</nachname>.*?</redner>", r"\1|", body, flags=re.DOTALL
    )
    parts = re.split(r'(?:<p klasse="redner">|<name>)(.*?)</(?:p|name)>', body, flags=re.DOTALL)
    for name, said in zip(parts[1::2], parts[2::2], strict=True):
        listed, _, printed = plain(name).rpartition("|")
        yield Turn(re.split(r"[(,:]", printed)[0] or listed, "", paragraphs(said))


def canada(text):
    for speech in re.findall(r"<Intervention .*?</Intervention>", text, re.DOTALL):
        own, *others = re.split(r"<B>([^<]*:\s*)</B>", speech)
        name = first(r"<PersonSpeaking>(.*?)</PersonSpeaking>", own).split("(")[0]
        said = [each for each in paragraphs(own, "ParaText") if not each.startswith("moved")]
        yield Turn(name, first(r'DbId="(\d+)', own), said)
        for name, rest in zip(others[::2], others[1::2], strict=True):
            yield Turn(name, "", paragraphs(f"<ParaText>{rest}", "ParaText")[:1])


def publicwhip(text):
    for speech in re.findall(r"<speech [^>]*speakername=.*?</speech>", text, re.DOTALL):
        said = [each for each in paragraphs(speech) if "interjecting" not in each[-15:]]
        yield Turn(first('speakername="(.*?)"', speech), "", said)


def europarl(text):
    for speech in text.split('class="photoframe_blue"')[1:]:
        name = re.split(r"[(,]|\s*\.$", first(r'level1_bis">(.*?)</span>', speech))[0]
        opening, *rest = paragraphs(speech[: speech.index("</p></td>")] + "</p>")
        yield Turn(name, first(r"mepphoto/(\d+)", speech), [opening.partition("–")[2], *rest])


def oyez(text):
    for section in json.loads(text)["transcript"]["sections"]:
        for turn in section["turns"]:
            name = (turn["speaker"] or {}).get("name", "")
            yield Turn(name, name, [block["text"] for block in turn["text_blocks"]])


def tiers(path):
    import pympi

    if path.suffix == ".eaf":
        eaf = pympi.Eaf(str(path))
        names = {tier: eaf.get_parameters_for_tier(tier)["PARTICIPANT"] for tier in eaf.tiers}
        rows = [(*row, names[t]) for t in names for row in eaf.get_annotation_data_for_tier(t)]
    else:
        grid = pympi.TextGrid(str(path))
        rows = [(*row, tier.name) for tier in grid.get_tiers() for row in tier.get_intervals()]
    return [Turn(name, name, [text]) for _, _, text, name in sorted(rows, key=lambda row: row[0])]


COUNTERS = {
    "<akomaNtoso": akoma,
    "<dbtplenarprotokoll": bundestag,
    "<Hansard": canada,
    "uk.org.publicwhip": publicwhip,
    "sipade-type": europarl,
    '"text_blocks"': oyez,
}


def counted(path):
    if path.suffix in (".eaf", ".TextGrid"):
        return tiers(path)
    text = path.read_text("utf-8", errors="replace")
    return next((list(count(text)) for mark, count in COUNTERS.items() if mark in text), [])


def measure(turns, speeches):
    """The turns that have words, and those of them that are missed or under a wrong name."""
    texts = [letters(speech.text) for speech in speeches]
    people, placed, at = defaultdict(set), [], (0, 0)
    for turn in turns:
        pieces = [p for each in turn.paragraphs for p in re.split(r"\[.*?\]|\(.*?\)|\{.*?\}", each)]
        if probe := letters(max(pieces, key=len, default="").split("leave—")[-1])[:60]:
            places = (
                (n, texts[n].find(probe, at[1] if n == at[0] else 0))
                for n in range(at[0], min(at[0] + 5, len(texts)))
            )
            place = next(((n, start + len(probe)) for n, start in places if start >= 0), None)
            speaker = speeches[(at := place)[0]].speaker or "" if place else None
            placed.append((turn, speaker))
            people[speaker] |= {turn.person} - {""}

    def is_right(turn, speaker):
        if speaker is None or ANYBODY.search(turn.name):
            return speaker == ""
        surname = letters(turn.name.split()[-1])
        is_office = OFFICE.search(turn.name) and turn.name != turn.person
        fits = is_office or surname in letters(speaker)
        return bool(speaker and fits and len(people[speaker]) <= 1)

    return placed, [each for each in placed if not is_right(*each)]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    for path in sorted(parser.parse_args().folder.iterdir()):
        if turns := counted(path):
            placed, wrong = measure(turns, onrecord.read(path).speeches)
            right = len(placed) - len(wrong)
            print(f"{path.name:24}{right:5} of {len(placed):4}  {right / len(placed):.1%}")
            for turn, speaker in wrong[:5]:
                print(f"    {turn.name!r} was read as {speaker!r}: {turn.paragraphs[0][:60]}")


if __name__ == "__main__":
    main()
