import csv
import shutil

import pytest

from onrecord.data.transcript import Note, Tag
from onrecord.errors import BadInput
from onrecord.readers import companions, documents, is_document, read

NS = 'xmlns="http://www.tei-c.org/ns/1.0" xmlns:xi="http://www.w3.org/2001/XInclude"'
PEOPLE = f"""<listPerson {NS}><person xml:id="Ada">
<persName to="2018"><forename>Ada</forename><surname>Stone</surname></persName>
<persName from="2018-01-02"><forename>Ada</forename><surname>Reed</surname></persName>
<sex value="F"/><birth when="1970-05-06"/>
<affiliation role="member" ref="#house" to="2018-06"/>
<affiliation role="member" ref="#party.red" to="2018-06"/>
<affiliation role="member" ref="#party.blue" from="2018-06-02"/>
<affiliation role="minister" from="2018-06-02"/></person></listPerson>"""
ORGS = f"""<listOrg {NS}><org xml:id="house" role="parliament"/>
<org xml:id="party.red" role="politicalParty"><orgName full="abb">R</orgName>
<orgName full="yes">Reds</orgName><state type="politicalOrientation">
<state type="encoder" ana="#orientation.L"/><state type="Wikipedia" ana="#orientation.CL"/></state>
</org><org xml:id="party.blue" role="politicalParty"/><listRelation>
<relation name="opposition" active="#party.red"/>
<relation name="coalition" mutual="#party.blue" from="2018"/></listRelation></listOrg>"""
PLAIN = """<seg>Thank you <vocal type="noise"><desc>Bell</desc></vocal>, all.</seg>
<note>Pause</note><seg>Next.</seg>"""
ANNOTATED = """<seg><s><name><w lemma="go" msd="UPosTag=VERB|Mood=Imp">Go</w></name>
<w join="right">al<w norm="a" lemma="a" msd="UPosTag=ADP"/><w lemma="el" msd="UPosTag=DET"/></w>
<pc msd="UPosTag=PUNCT">.</pc><linkGrp><link target="#a #b"/></linkGrp></s>
<s><w lemma="now" msd="UPosTag=ADV">Now</w></s></seg>"""


def component(day, speech=PLAIN):
    return f"""<TEI {NS} xml:id="ParlaMint-XX_{day}" xml:lang="hr" ana="#covid #war"><teiHeader>
<fileDesc><titleStmt><meeting ana="#parla.term #parla.lower" n="9"/></titleStmt></fileDesc>
<profileDesc><settingDesc><setting><date when="{day}"/></setting></settingDesc></profileDesc>
</teiHeader><text><body><div><head>Harbour</head>
<u xml:id="{day}.u1" who="#Ada" ana="#chair">{speech}</u>
<u xml:id="{day}.u2"><seg><gap reason="inaudible"/></seg></u></div></body></text></TEI>"""


def root(*components):
    lists = "".join(f'<xi:include href="{name}.xml"/>' for name in ("people", "orgs"))
    parts = "".join(f'<xi:include href="{href}"/>' for href in components)
    return f"<teiCorpus {NS}><teiHeader>{lists}</teiHeader>{parts}</teiCorpus>"


@pytest.fixture(params=["ParlaMint-XX.xml", "corpus.xml"])
def corpus(write, request):
    days = "2017-03-04", "2018-06-15"
    parts = [write(f"c/y/ParlaMint-XX_{day}.xml", component(day)) for day in days]
    lists = [write("c/people.xml", PEOPLE), write("c/orgs.xml", ORGS)]
    hrefs = [f"y/{part.name}" for part in parts]
    return write(f"c/{request.param}", root(*hrefs, "y/absent.xml")), lists, parts


def test_comments_become_notes_and_keep_their_tails(write):
    first, silent = read(write("a.xml", component("2017-03-04"))).speeches
    assert first.text == "Thank you, all.\nNext."
    assert first.notes == (
        Note(0, "heading", "Harbour"),
        Note(9, "noise", "Bell"),
        Note(15, "note", "Pause"),
    )
    assert (silent.speaker, silent.text) == (None, "")


def test_annotation(write):
    speech = read(write("a.ana.xml", component("2017-03-04", ANNOTATED))).speeches[0]
    assert (speech.text, speech.sentences) == ("Go al. Now", ((0, 6), (7, 10)))
    assert speech.tags[:2] == (Tag(0, 2, "go", "VERB", "Mood=Imp"), Tag(3, 5, "a+el", "ADP+DET"))


def test_facts_are_those_of_the_day(corpus):
    early, late = (read(part).speeches[0].meta for part in corpus[2])
    expected = {
        "Speaker_name": ("Stone, Ada", "Reed, Ada"),
        "Speaker_party": ("R", "blue"),
        "Speaker_party_name": ("Reds", "blue"),
        "Party_status": ("Opposition", "Coalition"),
        "Party_orientation": ("Centre-left", "-"),
        "Speaker_MP": ("MP", "notMP"),
        "Speaker_minister": ("notMinister", "Minister"),
        "party": ("R", "blue"),
    }
    assert {key: (early[key], late[key]) for key in expected} == expected
    keys = "Body", "Term", "Subcorpus", "Lang", "Speaker_birth", "role", "gender", "agenda_item"
    values = "Lower house", "9", "COVID,War", "Croatian", "1970", "Chairperson", "F", "Harbour"
    assert tuple(early[key] for key in keys) == values


def test_a_root_stands_for_its_components(corpus):
    top, lists, parts = corpus
    assert documents([top]) == documents([top, *lists, *parts]) == parts
    assert companions(parts[0]) == [top, *lists]
    assert [speech.meta["date"] for speech in read(top).speeches[::2]] == [
        "2017-03-04",
        "2018-06-15",
    ]


def test_a_changed_list_is_read_again(corpus):
    _, (people, _), (part, _) = corpus
    assert read(part).speeches[0].speaker == "Stone, Ada"
    people.write_text(PEOPLE.replace("Stone", "Stonewall"))
    assert read(part).speeches[0].speaker == "Stonewall, Ada"


def test_includes_stay_inside_the_corpus(write):
    write("outside.xml", component("2017-03-04"))
    top = write("c/ParlaMint-XX.xml", root("../outside.xml"))
    assert documents([top]) == [top]
    with pytest.raises(BadInput, match="outside the corpus folder"):
        read(top)


def test_text_with_its_table(write):
    table = write("ParlaMint-XX_1-meta.tsv", "ID\tFrom\tSpeaker_name\nu1\t2017-03-04\tStone, Ada\n")
    path = write("ParlaMint-XX_1.txt", "u1\tYes [[Bell [far]]] indeed [sic].\n")
    transcript = read(path)
    (speech,) = transcript.speeches
    assert (speech.id, speech.speaker, speech.text) == ("u1", "Stone, Ada", "Yes indeed [sic].")
    assert (transcript.meta["date"], companions(path)) == ("2017-03-04", [table])


def test_the_richest_form_of_a_sitting_is_built(write):
    names = "t/ParlaMint-XX_1.txt", "x/ParlaMint-XX_1.xml", "a/ParlaMint-XX_1.ana.xml"
    others = "t/ParlaMint-XX_1-meta.tsv", "00README.txt", "recordings.csv", "licence-bill.txt"
    paths = [write(name, "") for name in names + others]
    assert documents(paths) == [paths[2], paths[-1]]


def test_recognised_words_and_sound_are_no_documents(write):
    assert not is_document(write("a.json", '{"text": "Yes", "segments": []}'))
    assert not is_document(write("a.wav", b"RIFF" + bytes(99)))
    assert is_document(write("b.json", '{"text": "Yes"}\n{"text": "No"}'))


def test_real_tei_agrees_with_its_published_table(shared, tmp_path):
    folder = shared / "samples/parlamint/v4/ParlaMint-HR"
    (table,) = folder.glob("2017/*.tsv")
    rows = list(csv.DictReader(table.read_text("utf-8").splitlines(), delimiter="\t"))
    tei, text = (read(next(folder.glob(f"2017/*.{end}"))).speeches for end in ("xml", "txt"))
    assert [s.text.split() for s in tei] == [s.text.split() for s in text]
    assert [{key: s.meta[key] for key in rows[0]} for s in tei] == rows
    # Without the table, and the sample has no list of persons: what the TEI itself says.
    shutil.copytree(folder, tmp_path / "c", ignore=shutil.ignore_patterns("*.tsv"))
    keys = [*list(rows[0])[:13], "Speaker_ID"]
    alone = read(tmp_path / "c/ParlaMint-HR.xml").speeches
    assert [[s.meta[key] for key in keys] for s in alone] == [
        [r[key] for key in keys] for r in rows
    ]


def test_every_real_sitting_reads_and_annotation_changes_no_text(shared):
    sittings = documents(sorted(filter(is_document, (shared / "samples/parlamint").rglob("*.*"))))
    assert len(sittings) > 12
    for path in sittings:
        speeches = read(path).speeches
        if (plain := path.with_name(path.name.replace(".ana.", "."))).exists():
            assert [s.text for s in speeches] == [s.text for s in read(plain).speeches]
