import textwrap

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from onrecord.data.transcript import Note
from onrecord.errors import UsageError
from onrecord.readers import read

DEBATE = [
    ("CHAIR", "The sitting is open. We take the harbour bill first, and then the café licences."),
    (
        "Ada Élan",
        "The point is this: the well-known pier has been closed for two years. I asked Ben "
        "Stone about it, and he said that nothing could be done.\nSo I ask again today.",
    ),
    ("CHAIR", "Thank you. The minister will reply in writing before the end of the month."),
]
TEXT = "\n\n".join(f"{name}: {text}".replace("\n", "\n\n") for name, text in DEBATE)


def test_applause_is_a_note_and_a_spoken_bracket_stays(write):
    path = write("a.txt", "CHAIR: Thank you. (Applause) The bill (second reading) is next.")
    (speech,) = read(path).speeches
    assert (speech.speaker, speech.text) == (
        "CHAIR",
        "Thank you. The bill (second reading) is next.",
    )
    assert speech.notes == (Note(10, "applause", "Applause"),)


@pytest.mark.parametrize(
    "text",
    [
        "The point is this: It works.",
        "Let me be clear: We will not yield.",
        "Remember: The vote is at ten.",
        "We meet at 10:30 today.",
        "See https://example.org for it.",
        "Ladies and Gentlemen: I bring news.",
        "I want to thank Ada Stone: She did the work.",
        "Star Wars: A film that I never saw.",
        "Dakle: idemo dalje.",
        "He got better (laughter is a good medicine) and left (the music industry).",
    ],
)
def test_ordinary_sentences_stay_whole(turns, text):
    assert turns(f"Good morning.\n\n{text}") == [(None, "Good morning."), (None, text)]


def test_a_colon_in_a_dialogue_starts_no_turn(turns):
    text = "Ada: Listen.\nThe point is this: It works.\nBen: Does it?"
    assert turns(text) == [("Ada", "Listen.\nThe point is this: It works."), ("Ben", "Does it?")]


@pytest.mark.parametrize(
    ("heading", "name"),
    [
        ("La presidenta:", "La presidenta"),
        ("Joan Roig i Mas:", "Joan Roig i Mas"),
        ("Ada Stone (Northport) (Lab):", "Ada Stone"),
        ("Mr. STONE of Ohio.", "Mr. STONE of Ohio"),
        ("[00:01:02] SPEAKER_01:", "SPEAKER_01"),
        ("Ada Stone (01:02):", "Ada Stone"),
        ("Ada Stone:\n", "Ada Stone"),
        ("M. le président :", "M. le président"),
        ("Q:", "Q"),
        ("**Ada Stone:**", "Ada Stone"),
        ("\u200fדנה לוי\u200f:", "דנה לוי"),
        ("דנה לוי:", "דנה לוי"),
        ("Unidentified speaker:", None),
    ],
)
def test_headings(turns, heading, name):
    assert turns(f"CHAIR: Order.\n\n{heading} Thank you.") == [
        ("CHAIR", "Order."),
        (name, "Thank you."),
    ]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers(30, 120), st.sampled_from(["\n", "\r\n", "\r"]))
def test_wrapping_changes_nothing(turns, width, newline):
    wrapped = "\n\n".join(textwrap.fill(paragraph, width) for paragraph in TEXT.split("\n\n"))
    assert turns(wrapped.replace("\n", newline)) == DEBATE


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings(turns, encoding):
    assert turns(TEXT.encode(encoding)) == DEBATE


def test_colour_codes_are_dropped(turns):
    assert turns(TEXT.replace("Ada", "\x1b[32mAda")) == DEBATE


def test_an_accent_after_a_long_plain_start(turns):
    assert turns("Yes indeed.\n\n" * 20_000 + "Café.")[-1] == (None, "Café.")


def test_unspaced_lines_are_joined_without_a_space(turns):
    line = "本日の会議を開きますのでご着席ください" * 2
    assert turns(f"{line}\n{line}\n以上。") == [(None, f"{line}{line}以上。")]


def test_a_pattern_replaces_the_guess(turns):
    text = "** ada ** Yes.\nBEN: said so.\n** cy ** No."
    found = turns(text, speaker_pattern=r"\*\* (?P<speaker>\w+) \*\*")
    assert found == [("ada", "Yes.\nBEN: said so."), ("cy", "No.")]
    with pytest.raises(UsageError, match="regular expression"):
        turns(text, speaker_pattern="(")


@pytest.mark.parametrize(
    ("name", "turn"),
    [
        ("a.txt", "{}  1:02:15\n{}\n\n"),
        ("a.txt", "{}\n\n{}\n\n"),
        ("a.html", "<h3>{} (Northport)</h3><p>{}<sup><a href='#n'>1</a></sup></p>"),
        ("a.html", "<dl><dt>{}</dt><dd>{}</dd></dl>"),
        ("a.html", "<table><tr><td>{}</td><td>{}</td></tr></table>"),
    ],
)
def test_names_that_stand_alone(turns, name, turn):
    names = ["Ada Stone", "Ben Reed", "Ada Stone", "Cy Marsh", "Ben Reed"]
    debate = [(speaker, f"Thank you for point {n}.") for n, speaker in enumerate(names)]
    assert turns("".join(turn.format(*each) for each in debate), name) == debate


def test_titles_of_sections_are_not_speakers(turns):
    titles = ["Harbour Bill", "Discussion", "Decision", "Road Works", "Discussion", "Decision"]
    found = turns("".join(f"{title}\n\nIt was agreed.\n\n" for title in titles))
    assert {speaker for speaker, _ in found} == {None}


def test_french_headings(turns):
    text = "M. le président. La séance est ouverte.\n\nMme Anne Roux. Merci.\n\nM. Roy a tort. Non."
    assert turns(text) == [
        ("M. le président", "La séance est ouverte."),
        ("Mme Anne Roux", "Merci.\nM. Roy a tort. Non."),
    ]
