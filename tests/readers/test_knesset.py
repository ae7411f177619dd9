import shutil
import zipfile
from xml.sax.saxutils import escape, quoteattr

import pytest

from onrecord.readers import knesset, read

W = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
PREAMBLE = [
    "הכנסת העשרים-ושלוש",
    "פרוטוקול מס' 13",
    "מישיבת ועדת הנמל",
    "יום שלישי (21 ביולי 2020), שעה 9:05",
    "סדר היום:",
    "המזח",
    "מוזמנים:",
    "משרד הים:",
    "רון גל",
    "רישום פרלמנטרי:",
    "טל אור",
]
CHAIR, MEMBER = 'היו"ר דנה לוי:', "אבי כץ (הים):"


def paragraph(text, properties="", before=""):
    runs = "".join(
        f"<w:r>{properties}<w:t>{escape(part)}</w:t></w:r>" for part in (text[:3], text[3:])
    )
    return f"<w:p>{before}{runs}</w:p>"


def underlined(text, id):
    return paragraph(text, '<w:rPr><w:u w:val="single"/></w:rPr>')


def hidden(text, id):
    return paragraph(f"<{text}>")


def control(text, id):
    tag = f"<w:alias w:val='דובר'/><w:tag w:val={quoteattr(f'<ID>{id}</ID>')}/>"
    return f"<w:sdt><w:sdtPr>{tag}</w:sdtPr><w:sdtContent>{paragraph(text)}</w:sdtContent></w:sdt>"


def marked(text, id):
    bookmark = f'<w:bookmarkStart w:name="ET_speaker_{id or "שם"}_1"/>'
    return paragraph(f"<< דובר >> {text} << דובר >>", before=bookmark)


@pytest.fixture
def protocol(tmp_path):
    def protocol(header, member_id=""):
        body = [
            *map(paragraph, PREAMBLE),
            header(CHAIR, 5094),
            *map(paragraph, ["בוקר טוב.", "אני מקריאה:", "הצבעה", "בעד – 3", "ההצעה אושרה."]),
            header(MEMBER, member_id),
            paragraph("תודה."),
            header("קריאה:", ""),
            paragraph("לא!"),
            header(CHAIR, 5094),
            *map(paragraph, ["שלום.", "הישיבה ננעלה בשעה 10:00."]),
        ]
        with zipfile.ZipFile(tmp_path / "a.doc", "w") as archive:
            archive.writestr("word/document.xml", f"<w:document {W}>{''.join(body)}</w:document>")
        return read(tmp_path / "a.doc")

    return protocol


@pytest.mark.parametrize("header", [underlined, hidden, control, marked])
def test_four_ways_of_marking_speakers(protocol, header):
    speeches = protocol(header).speeches
    assert [(speech.speaker, speech.text) for speech in speeches] == [
        ("דנה לוי", "בוקר טוב.\nאני מקריאה:"),
        ("אבי כץ", "תודה."),
        (None, "לא!"),
        ("דנה לוי", "שלום."),
    ]
    assert (speeches[0].meta["role"], speeches[1].meta["party"]) == ("Chairperson", "הים")
    numbered = [5094, 10000000, 10000001, 5094]
    synthetic = [10000000, 10000001, 10000002, 10000000]
    ids = [speech.meta["speaker_id"] for speech in speeches]
    assert ids == (numbered if header in (control, marked) else synthetic)


def test_a_copied_bookmark_does_not_merge_two_people(protocol):
    assert protocol(marked, 5094).speeches[1].meta["speaker_id"] == 10000000


def test_the_preamble_is_metadata_and_no_paragraph_is_lost(protocol):
    transcript = protocol(marked)
    keys = "knesset_num", "session_number", "committee_name", "start_date", "discussed_topics"
    assert [transcript.meta[key] for key in keys] == [
        "23",
        "13",
        "ועדת הנמל",
        "2020-07-21T09:05",
        "המזח",
    ]
    paragraphs = knesset.paragraphs(transcript)
    assert paragraphs[:13] == [*PREAMBLE, f"<< דובר >> {CHAIR} << דובר >>", "בוקר טוב."]
    assert (len(paragraphs), paragraphs[-1]) == (24, "הישיבה ננעלה בשעה 10:00.")


def test_every_real_protocol_reads(shared):
    for path in (shared / "samples/knesset/protocols").iterdir():
        if path.name != "20_ptv_317899.doc":
            transcript = read(path)
            assert transcript.meta["knesset_num"] == path.name[:2]
            assert not any("<" in s.text or "ננעלה בשעה" in s.text for s in transcript.speeches)
    assert len(read(path.with_name("23_ptv_578475.docx")).speeches) == 90


@pytest.mark.skipif(not shutil.which("antiword"), reason="antiword is not installed")
def test_a_real_binary_file_agrees_with_its_published_text(shared):
    stem = shared / "samples/knesset/protocols/20_ptv_317899"
    binary, text = (read(stem.with_suffix(end)).speeches for end in (".doc", ".txt"))
    assert [(s.speaker, s.text) for s in binary] == [(s.speaker, s.text) for s in text]
