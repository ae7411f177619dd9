"""Word, PDF, HTML and subtitles, and the limits on any document."""

import io
import zipfile

import docx
import pytest

from onrecord.errors import BadInput
from onrecord.readers import document, read

TURNS = [("CHAIR", "The sitting is open."), ("Ada Stone", "Fish & chips.\nThat is all.")]


def pdf(*pages):
    """A PDF with these lines on each page. PDFium rebuilds the missing cross-reference table."""
    kids = " ".join(f"{4 + 2 * n} 0 R" for n in range(len(pages)))
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>",
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
    ]
    for lines in pages:
        stream = "BT /F 11 Tf 14 TL 70 780 Td " + " ".join(f"({line})'" for line in lines) + " ET"
        objects += [
            "<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Resources<</Font<</F 3 0 R>>>>"
            f"/Contents {len(objects) + 2} 0 R>>",
            f"<</Length {len(stream)}>>stream\n{stream}\nendstream",
        ]
    body = "".join(f"{n} 0 obj\n{text}\nendobj\n" for n, text in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>\n%%EOF"


def test_docx_whatever_its_name(tmp_path):
    document = docx.Document()
    document.add_heading("Harbour bill")
    document.add_paragraph("CHA").add_run("IR: The sitting is open.")
    cells = document.add_table(1, 2).rows[0].cells
    cells[0].text, cells[1].text = "Ada Stone:", "Fish & chips.\nThat is all."
    document.save(tmp_path / "a.doc")
    speeches = read(tmp_path / "a.doc").speeches
    assert [(speech.speaker, speech.text) for speech in speeches] == TURNS
    assert speeches[0].notes[0].text == speeches[1].meta["agenda_item"] == "Harbour bill"


def test_pdf_loses_its_furniture_and_soft_hyphens(turns):
    first = [
        "CHAIR: The committee has now read the long-term plan and the",
        "report on the harbour, and it finds that the costs are consider-",
        "able. The members have asked the clerk for a new and long-",
        "term view of the pier, which the council should have before",
    ]
    second = ["the end of the year.", "Ada Stone: Agreed."]
    pages = [["Official Report", *body, f"Page {n} of 2"] for n, body in ((1, first), (2, second))]
    assert turns(pdf(*pages), "a.pdf") == [
        (
            "CHAIR",
            "The committee has now read the long-term plan and the report on the harbour, and it "
            "finds that the costs are considerable. The members have asked the clerk for a new and "
            "long-term view of the pier, which the council should have before the end of the year.",
        ),
        ("Ada Stone", "Agreed."),
    ]


def test_pdf_loses_line_numbers(turns):
    lines = ["THE COURT: Count with me,", *["and one more,"] * 10, "and 12 is the last."]
    (found,) = turns(pdf([f"{n}  {line}" for n, line in enumerate(lines, 1)]), "a.pdf")
    assert found == ("THE COURT", " ".join(lines).removeprefix("THE COURT: "))


def test_mirrored_brackets_in_a_hebrew_pdf(turns, monkeypatch):
    line = document.Paragraph("החוק )נוסח חדש( עבר ב.2016-")
    monkeypatch.setattr("onrecord.readers.pdf._pages", lambda _: [[line]])
    assert turns(pdf([]), "a.pdf") == [(None, "החוק (נוסח חדש) עבר ב-2016.")]


def test_html(turns):
    page = """<!DOCTYPE html><title>Day</title><nav>Home: Back</nav><script>let a</script>
    <h1>Bill</h1><p><b>CHAIR:</b> The sitting
    is open.<!-- x --><dl><dt>Ada Stone:<dd>Fish &amp; chips.<br>That is all.</dl><footer>Map"""
    assert turns(page, "a.txt") == TURNS


def test_subtitles_join_their_cues(turns):
    srt = (
        "1\n00:00:01,000 --> 00:00:02,000\nCHAIR: The <i>sitting</i>\n\n"
        "2\n00:00:02,000 --> 00:00:03,000\nis open. [door slams]\n\n"
        "3\n00:00:03,000 --> 00:00:04,000\n- Who, me?\n- Ada Stone: Yes.\n"
    )
    assert turns(srt, "a.srt") == [TURNS[0], (None, "Who, me?"), ("Ada Stone", "Yes.")]
    vtt = (
        "WEBVTT\n\nNOTE by hand\n\nfirst\n00:01.000 --> 00:02.000 line:0\n<v CHAIR>The sitting\n\n"
        "NOTE again\n\nsecond\n00:02.000 --> 00:03.000\n<v CHAIR>is open.</v>\n"
        "<v.loud Ada Stone>Fish &amp; chips.\n"
    )
    assert turns(vtt, "a.vtt") == [TURNS[0], ("Ada Stone", "Fish & chips.")]


def test_rolling_captions_are_not_doubled(turns):
    vtt = (
        "WEBVTT\n\n00:01.000 --> 00:02.000\n \nthe<00:00:01.500><c> sitting</c>\n\n"
        "00:02.000 --> 00:03.000\nthe sitting\nis<00:00:02.500><c> open</c>\n"
    )
    assert turns(vtt, "a.vtt") == [(None, "the sitting is open")]


def zipped(name, content):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return buffer.getvalue()


BAD = {
    "install antiword or LibreOffice": b"\xd0\xcf\x11\xe0" + bytes(600),
    "no text layer": pdf([]),
    "damaged or encrypted PDF": "%PDF-1.4 cut short",
    "damaged or encrypted Word": zipped("word/document.xml", "<a/>")[:40],
    "no Word document": zipped("xl/workbook.xml", "<a/>"),
    "expands to 2 MiB, and a document may have 1 MiB": zipped("word/document.xml", " " * 2**21),
    "is 2 MiB, and a document may have 1 MiB": "Yes. " * 2**19,
    "more than 256 deep": "<TEI>" + "<div>" * 300 + "</div>" * 300 + "</TEI>",
    "entities": '<!DOCTYPE TEI [<!ENTITY e "Yes">]><TEI><u>&e;</u></TEI>',
    "not well-formed": "<TEI><u>Yes",
    "unknown layout": '<?xml version="1.0"?><feed/>',
    "neither text": bytes(range(256)) * 9,
}


@pytest.mark.parametrize("cause", BAD)
def test_bad_documents_are_refused_with_the_cause(write, monkeypatch, cause):
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr(document, "MAX_DOCUMENT_BYTES", 2**20)
    with pytest.raises(BadInput, match=f"record: .*{cause}"):
        read(write("record", BAD[cause]))


def test_a_missing_file(tmp_path):
    with pytest.raises(BadInput, match="cannot be read"):
        read(tmp_path / "gone.txt")
