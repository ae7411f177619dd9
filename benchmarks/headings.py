"""How many turns of real records are read under the right speaker.

    python benchmarks/headings.py ../shared/samples/parliaments [--verbose]

The turns of each file are counted apart from the reader, by a pattern written for that one file.
The patterns are model-written, so the counts are model-labelled. A turn is right if a speech starts
with its first words and has its speaker's surname or role. A false turn is a named speech that
starts anywhere else. Page heads are those left in the text of speeches.
"""

import argparse
import re
from dataclasses import dataclass
from difflib import SequenceMatcher
from pathlib import Path

import lxml.html
import pypdfium2

from onrecord import readers
from onrecord.readers import Document, webpage

OPENING = 12  # letters of a turn that are compared
ANYBODY = ("member", "members")  # "An Hon. Member" is rightly given no name


@dataclass(frozen=True)
class Count:
    heading: str  # its group `who` ends in the surname or the role
    page_head: str = "(?!)"
    encoding: str = "utf-8"


BUNDESTAG = Count(
    r"^  (?P<who>(?:Vize)?[Pp]räsident(?:in)? [^:,\n]+(?=:)|[^:,(\n]{5,40}(?= \(|, Bundes))"
    r"(?:(?: \([^)]+\))*|, Bundes[^:\n]+):\s*$",
    encoding="cp1252",
)
COURT = Count(
    r"(?P<who>(?:CHIEF JUSTICE|JUSTICE|MR\.|GENERAL) [A-Z]+):", "Alderson|Final Review|\\d:\\d+,\\d"
)
COUNTS = {
    "bundestag18004.txt": BUNDESTAG,
    "bundestag18005.txt": BUNDESTAG,
    "crec.htm": Count(
        r"^  (?:The SPEAKER pro tempore \()?"
        r"(?P<who>M[rs]\. [A-Z][A-Zc-]+(?=\.)|(?<=\()Mr\. \w+|The SPEAKER pro tempore)\)?\. ",
        r"Page H\d",
    ),
    "europarl.html": Count(r"^\s*(?P<who>[^,(\n.]{5,45}?)(?: ?[,(][^\n]{0,110}?)?\s*\.\s+– "),
    "fiji.html": Count(r"(?P<who>HON\. [A-Z. -]+?)\. ?- ", r"Page \d|Feb\., 2021|Protocol – CRC"),
    "kenya2010.pdf": Count(
        r"(?P<who>(?:(?:Mrs?|Ms|Dr|Prof)\.\s+(?:[A-Z][\w.’-]*\s+){0,2}[A-Z][\w’-]+|Hon\. Members))"
        r"\)?:(?!-)",
        r"\d Tuesday, 7th December",
    ),
    "legco.txt": Count(
        r"^(?!出席|缺席)(?P<who>主席|行政長官|\w{2,4}議員)：", r"立法會\s+─|\b3[45]\d\d\b"
    ),
    "scotus.pdf": COURT,
    "scotus.txt": COURT,
    "za.html": Count(
        r"^\s*(?P<who>(?:The|THE|An|HON|Mrs?|Ms|Mnr|Dr|Rev|Adv) (?:[A-Z]+ )*(?:[A-Z-]{2,}|Mulder))"
        r"(?: ?\([^)]*\))? ?\.? ?:",
        r"Take: \d|NAC-Logger",
    ),
}


def raw_text(path: Path, encoding: str) -> str:
    if path.suffix == ".pdf":
        pages = pypdfium2.PdfDocument(path)
        text = "\n".join(page.get_textpage().get_text_range() for page in pages)
    else:
        text = path.read_text(encoding)
    if path.suffix == ".html":
        text = re.sub(r"<(?=p\b|br\b|td\b)", "\n<", " ".join(text.split()))
    if path.suffix in (".html", ".htm"):
        text = lxml.html.fromstring(text).text_content()
    return text.replace("\xa0", " ").replace("\r", "")


def letters(text: str) -> str:
    """The first of them, without what brackets hold, since that may have become a note."""
    return re.sub(r"[\W\d_]", "", re.sub(r"\([^()]*\)|\[[^\]]*\]", "", text))[:OPENING]


def turns(path: Path, count: Count) -> list[tuple[str, str]]:
    """The last word of each turn's speaker, and its first letters."""
    text = raw_text(path, count.encoding)
    found = list(re.finditer(count.heading, text, re.MULTILINE))
    ends = [each.start() for each in found[1:]] + [len(text)]
    return [
        (each["who"].split()[-1].lower(), letters(text[each.end() : end]))
        for each, end in zip(found, ends, strict=True)
    ]


def score(path: Path, speeches: list[tuple[str | None, str]], verbose: bool = False) -> str:
    count = COUNTS[path.name]
    truth = [("" if who in ANYBODY else who, said) for who, said in turns(path, count)]
    found = [((who or " ").lower().split(" ")[-1], letters(said)) for who, said in speeches]
    wrong, false = [], []
    for kind, a, b, c, d in SequenceMatcher(None, truth, found, autojunk=False).get_opcodes():
        if kind == "equal":
            continue
        others = found[c:d]
        for who, said in truth[a:b]:
            # A very short turn is followed by whatever the page has next.
            same = [x for x in others if x[0] == who and x[1] and said.startswith(x[1])]
            others.remove(same[0]) if same else wrong.append((who, said))
        false += [each for each in others if each[0]]
    heads = sum(len(re.findall(count.page_head, said)) for _, said in speeches)
    right = len(truth) - len(wrong)
    row = f"| `{path.name}` | {len(truth)} | {right / len(truth):.1%} | {len(false)} | {heads} |"
    return f"{row}\n    wrong: {wrong}\n    false: {false}" if verbose and wrong + false else row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--verbose", action="store_true", help="list the turns that differ")
    options = parser.parse_args()
    print("| File | Turns | Right | False turns | Page heads |\n|---|---|---|---|---|")
    for path in (options.folder / name for name in COUNTS):
        # A mapping would read the European Parliament's page, and name its "President".
        is_page = path.suffix == ".html"
        transcript = webpage.read(Document(path, path.stem)) if is_page else readers.read(path)
        speeches = [(speech.speaker, speech.text) for speech in transcript.speeches]
        print(score(path, speeches, options.verbose))


if __name__ == "__main__":
    main()
