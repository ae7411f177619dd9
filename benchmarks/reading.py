"""How fast ParlaMint TEI is read, plain and annotated, beside lxml's bare parse of the same files.

python benchmarks/reading.py [--words 2000000] [--corpus ROOT.xml]
"""

import argparse
import random
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from lxml import etree

from onrecord import readers

NAMESPACES = 'xmlns="http://www.tei-c.org/ns/1.0" xmlns:xi="http://www.w3.org/2001/XInclude"'
SITTING_WORDS, SPEECH_SENTENCES, SENTENCE_WORDS, PERSONS = 50_000, 10, 18, 600


def sentence(words: list[str], id: str, annotated: bool) -> str:
    if not annotated:
        return " ".join(words).capitalize() + "."
    tokens = "\n".join(
        f'<w xml:id="{id}.{n}" lemma="{word}" msd="UPosTag=NOUN|Case=Nom|Number=Sing">{word}</w>'
        for n, word in enumerate(words)
    )
    links = "\n".join(
        f'<link ana="ud-syn:nmod" target="#{id}.0 #{id}.{n}"/>' for n in range(len(words) + 1)
    )
    stop = f'<pc xml:id="{id}.{len(words)}" msd="UPosTag=PUNCT">.</pc>'
    return f'<s xml:id="{id}">\n{tokens}\n{stop}\n<linkGrp type="UD-SYN">\n{links}</linkGrp></s>'


def component(name: str, vocabulary: list[str], annotated: bool) -> str:
    speeches = []
    for u in range(SITTING_WORDS // SPEECH_SENTENCES // SENTENCE_WORDS):
        sentences = "\n".join(
            sentence(random.choices(vocabulary, k=SENTENCE_WORDS), f"{name}.u{u}.{s}", annotated)
            for s in range(SPEECH_SENTENCES)
        )
        speeches.append(
            f'<note type="speaker">A member</note><u xml:id="{name}.u{u}" ana="#regular" '
            f'who="#p{random.randrange(PERSONS)}"><seg>{sentences}</seg></u>'
        )
    header = '<teiHeader><settingDesc><date when="2020-01-02"/></settingDesc></teiHeader>'
    body = f"<text><body><div>{''.join(speeches)}</div></body></text>"
    return f'<TEI {NAMESPACES} xml:id="{name}" xml:lang="hr">{header}{body}</TEI>'


def corpus(folder: Path, words: int, annotated: bool) -> Path:
    """Write a synthetic corpus and return its root."""
    random.seed(0)
    vocabulary = [
        "".join(random.choices("abcčdeghijklmnoprsštuvzž", k=random.randint(2, 9)))
        for _ in range(20_000)
    ]
    names = [f"ParlaMint-XX_{n}" for n in range(max(1, words // SITTING_WORDS))]
    for name in names:
        (folder / f"{name}.xml").write_text(component(name, vocabulary, annotated), "utf-8")
    persons = "".join(
        f'<person xml:id="p{n}"><persName><surname>S{n}</surname><forename>F</forename></persName>'
        '<sex value="F"/><affiliation role="member" ref="#party" from="2019"/></person>'
        for n in range(PERSONS)
    )
    party = '<org xml:id="party" role="politicalParty"><orgName full="abb">P</orgName></org>'
    includes = "".join(f'<xi:include href="{name}.xml"/>' for name in names)
    root = folder / "ParlaMint-XX.xml"
    root.write_text(
        f"<teiCorpus {NAMESPACES}><teiHeader>{party}{persons}</teiHeader>{includes}</teiCorpus>"
    )
    return root


def measure(title: str, root: Path) -> None:
    words, ours, bare = 0, 0.0, 0.0
    for path in readers.documents([root]):
        start = time.process_time()
        transcript = readers.read(path)
        middle = time.process_time()
        etree.parse(path, etree.XMLParser(collect_ids=False))
        ours, bare = ours + middle - start, bare + time.process_time() - middle
        words += sum(len(speech.text.split()) for speech in transcript.speeches)
    print(f"{title:<12}{words:>12,}{words / ours:>16,.0f}{words / bare:>16,.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--words", type=int, default=2_000_000, help="of each synthetic corpus")
    parser.add_argument("--corpus", type=Path, help="the root of a real corpus, to time instead")
    options = parser.parse_args()
    print(f"{'':<12}{'words':>12}{'words/CPU s':>16}{'bare parse':>16}")
    if options.corpus:
        measure("corpus", options.corpus)
        return
    for title, annotated in ("plain", False), ("annotated", True):
        with TemporaryDirectory() as folder:
            measure(title, corpus(Path(folder), options.words, annotated))


if __name__ == "__main__":
    main()
