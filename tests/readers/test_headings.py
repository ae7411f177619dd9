"""Small records in the layouts of several parliaments and courts, and what printing adds."""

import textwrap
import zlib
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from readers.test_documents import pdf, zipped

from onrecord.errors import BadInput
from onrecord.readers import read
from onrecord.readers.roll import call_roll

CASES = Path(__file__).with_name("cases") / "headings"
FALKNER, STONE = "Präsident Dr. Jonas Falkner", "Mr. STONE"
COURT = "CHIEF JUSTICE STONE|MR. REED|JUSTICE VALE|MR. REED|MS. QUILL|JUSTICE VALE|MS. QUILL|"
SPEAKERS = {
    "congress-names.txt": f"{STONE}|Ms. ABERLY-McTAVISH|{STONE}|Mr. REED|{STONE}|"
    f"Mr. COLT B. VANCE of Georgia|{STONE}|Miss OKAFOR|{STONE}|Mr. MacALDER|{STONE}|Ms. PEÑALOSA|"
    f"{STONE}|The Acting CHAIR",
    "minister-heading.txt": f"{FALKNER}|Mira Holtau|{FALKNER}|Timo Ried|{FALKNER}|Lars Quandt",
    "name-is-a-word.txt": "Ada Stone|Minh To|Ada Stone|Kim So Yeon|Ada Stone|Marco Re|Ada Stone|"
    "Tran My Linh",
    "word-with-colon.txt": f"{FALKNER}|Timo Ried|{FALKNER}",
    "europarl-dash.html": "President|Ada Stone|Ben Reed|President",
    "court-numbered.txt": f"{COURT}CHIEF JUSTICE STONE",
    "court.pdf": f"{COURT}CHIEF JUSTICE STONE",
    "czech.txt": "Místopředseda PSP Jan Kamenec|Poslankyně Ada Rákosová|"
    "Místopředseda PSP Jan Kamenec|Ministr dopravy ČR Petr Lodník|Místopředseda PSP Jan Kamenec|"
    "Ministryně práce a sociálních věcí ČR Eva Mostecká",
    "deposition.txt": "MS. STONE|THE WITNESS|MS. STONE|MR. REED|THE WITNESS|MS. STONE|THE WITNESS",
    "fiji.txt": "HON. SPEAKER|HON. A. STONE|HON. SPEAKER|HON. B. REED",
    "france.txt": "M. le président|Mme Ada Pierrelune|M. le président|M. Benoît Roselier|"
    "Mme Léa Le Goffic",
    "italy.txt": "PRESIDENTE|MORVILLO|PRESIDENTE|TESSARI",
    "japan.txt": "石野委員長|葦田委員|森川国務大臣|石野委員長",
    "spain.txt": "La señora PRESIDENTA|El señor ROLDERO PAZ|La señora PRESIDENTA|Quiroz Lema",
    "sweden.txt": "ADA STENVIK|Infrastrukturminister BO REDLUND|ADA STENVIK",
    "uk.txt": "Mr Speaker|Ada Stone|Ben Reed|Ada Stone|Ben Reed",
}


@pytest.mark.parametrize("name", SPEAKERS)
def test_every_heading_is_found(name):
    transcript = read(CASES / name)
    speakers = [speech.speaker for speech in transcript.speeches]
    assert speakers == SPEAKERS[name].split("|")
    assert call_roll(transcript).warning is None


def test_a_numbered_text_and_its_pdf_say_the_same():
    texts = [
        [s.text for s in read(CASES / n).speeches] for n in ("court-numbered.txt", "court.pdf")
    ]
    assert texts[0] == texts[1]
    assert texts[0][2].endswith("was being built by the town of Northport?")
    assert texts[0][-1] == "Thank you, counsel. The case is submitted."
    assert not any(map(str.isdigit, "".join(texts[0])))


def test_what_is_not_a_name_is_kept_apart_from_it():
    minister = read(CASES / "minister-heading.txt").speeches[1]
    assert minister.meta == {"position": "Bundesministerin für Arbeit und Soziales"}
    member = read(CASES / "europarl-dash.html").speeches[1]
    assert member.meta["speaker_detail"] == "PPE"
    assert member.text.endswith("half empty.")
    assert [note.text for note in member.notes] == ["PRESIDENZA: LIA MORVILLO", "Vicepresidente"]
    assert "Trotzdem: Wir" in read(CASES / "word-with-colon.txt").speeches[1].text
    assert "nuevas. Nadie" in read(CASES / "spain.txt").speeches[1].text


@pytest.mark.parametrize("form", ["text", "form feeds", "html"])
def test_page_heads_leave_a_sentence_whole(turns, form):
    words = (f"{a}{b}{c}" for a in "bdfgklmnprst" for b in "aeiou" for c in "bdfgklmnprst")
    said = f"The {' '.join(words)} end."
    lines = textwrap.wrap(f"CHAIR: {said}", 60)
    pages = [
        [f"Harbour Council {341 + at // 10}", "9th Feb., 2021", *lines[at : at + 10]]
        for at in range(0, len(lines), 10)
    ]
    text = ("\n\f" if form == "form feeds" else "\n").join(map("\n".join, pages))
    if form == "html":
        text = "".join(f"<p>{a}</p><p>{b}</p><p>{' '.join(rest)}</p>" for a, b, *rest in pages)
    assert turns(text, "a.html" if form == "html" else "a.txt") == [("CHAIR", said)]


def test_numbers_that_are_spoken_stay(turns):
    items = [f"Question {n} is next{' and so on' * (n % 4 * 30)}." for n in range(1, 12)]
    assert turns("CHAIR: Order.\n" + "\n".join(items)) == [("CHAIR", "\n".join(["Order.", *items]))]


def test_times_at_the_end_are_no_word_index(turns):
    text = "".join(f"{('Ada Stone', 'Ben Reed')[n % 2]} {n}:05\nYes.\n" for n in range(40))
    assert len(turns(text)) == 40


@pytest.mark.parametrize(
    ("title", "date"),
    [
        ("Tuesday, 7th December, 2010", "2010-12-07"),
        ("Berlin, Dienstag, den 17. Dezember 2013", "2013-12-17"),
        ("Sesión del 3 de mayo de 2021", "2021-05-03"),
        ("Tiistai 4. helmikuuta 2020", "2020-02-04"),
        ("2013年 1月 17日星期四", "2013-01-17"),
        ("Sitting of 01/02/2024", None),
        ("5. listopada 2020", None),
    ],
)
def test_the_date_comes_from_the_title(write, title, date):
    text = f"{title}\n\nCHAIR: We last met on 2 May 1999, and much has happened since then."
    assert read(write("a.txt", text)).meta.get("date") == date


@pytest.mark.parametrize("layout", ["{}\n{}\n", "{} – {}\n"])
def test_bare_names_count_if_they_open_the_record_and_one_recurs(turns, layout):
    debate = [(name, "I agree.") for name in ("Ada Stone", "Cy Reed", "Ada Stone", "Di Marsh")]
    assert turns("".join(layout.format(*each) for each in debate)) == debate


def test_a_missed_heading_and_a_lack_of_speakers_are_told(write):
    path = write("a.txt", "A> Yes.\nDr. Ben Reed (Lab): No.\nB> Well.")
    roll = call_roll(read(path, speaker_pattern=r"(\w)> "))
    assert str(roll) == "2 speeches by 2 speakers"
    assert 'missed at "Dr. Ben Reed (Lab):"' in roll.warning
    assert "no speakers" in call_roll(read(write("b.txt", "Yes."))).warning


def test_unclosed_tags_may_pile_up(turns):
    page = "".join(f"<p><font size=2><span>{who}: Yes." for who in ["CHAIR", "CLERK"] * 1500)
    assert turns(page, "a.html") == [("CHAIR", "Yes."), ("CLERK", "Yes.")] * 1500


@pytest.mark.parametrize("times", [1, 2])
def test_a_pdf_with_a_huge_stream_is_refused(write, times):
    stream = b"BT (a)Tj ET " * 2_000_000
    for _ in range(times):
        stream = zlib.compress(stream, 1)
    added = b"9 0 obj\n<</Filter[%s]>>stream\n%s\nendstream\n" % (b"/FlateDecode" * times, stream)
    with pytest.raises(BadInput, match="expands to over 16 MiB"):
        read(write("a.pdf", pdf(["Yes."]).encode() + added))


def test_a_word_file_that_is_mostly_air_is_refused(write):
    with pytest.raises(BadInput, match="expands to 20 MiB, over 64 times"):
        read(write("a.docx", zipped("word/document.xml", "<p/>" * (5 << 20))))


PIECES = [
    *("Ada Stone", "CHAIR", "Mr.", "A", "Q", "the", "主席", "דנה", "1", "2", "10:05", "Page 3"),
    *(":", ".", ".-", " – ", ",", "(", ")", "[", "]", "**", "○", "-", " ", "  ", "\t", "\xad"),
    *("\n", "\n\n", "\f", "<b>", "</b>", "<p>", "<br>", "<pre>", "<h1>"),
]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=60), st.sampled_from(["", "<html>"]))
def test_any_jumble_is_read_and_keeps_its_sentence(write, pieces, start):
    said = "and so we come to the end of it all."
    transcript = read(write("a", f"{start}Yes {''.join(pieces)}\n\n</h1><p>{said}"))
    call_roll(transcript)
    assert transcript.speeches[-1].text.endswith(said)
