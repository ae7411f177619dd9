"""TextGrid, ELAN and label files, as Praat and pympi write them."""

import parselmouth
import pympi
import pytest

from onrecord.errors import BadInput
from onrecord.readers import read

ADA = [(0, 2, 'She said "no" ! 5 times'), (2, 3, "again"), (6, 8, "gonna(going) stop [cough]")]
BEN = [(4, 5, "Čaj?")]
SAID = [("Ada", 'She said "no" ! 5 times again'), ("Ben", "Čaj?"), ("Ada", "gonna stop")]


def textgrid(path, tiers, command="Save as text file"):
    call = parselmouth.praat.call
    grid = call("Create TextGrid", 0, 9, "points", "points")
    call(grid, "Insert point", 1, 1.0, "H*")
    for number, (name, intervals) in enumerate(tiers.items(), 2):
        call(grid, "Insert interval tier", number, name)
        for time in {time for each in intervals for time in each[:2]} - {0}:
            call(grid, "Insert boundary", number, time)
        for start, _, text in intervals:
            at = call(grid, "Get interval at time", number, start)
            call(grid, "Set interval text", number, at, text)
    call(grid, command, str(path))
    return path


def said(path):
    return [(speech.speaker, speech.text) for speech in read(path).speeches]


@pytest.mark.parametrize("command", ["Save as text file", "Save as short text file"])
def test_a_tier_is_a_speaker_unless_it_annotates_another(tmp_path, command):
    tiers = {
        "Ada - words": [(0, 1, "she"), (1, 2, "said"), (2, 3, "again"), (6, 7, "gonna")],
        "Ada - utterances": ADA,
        "Ben": BEN,
        "Deutsch": [(start, end, "so oder so") for start, end, _ in ADA],
        "phones": [(8, 8.5, "a")],
    }
    path = textgrid(tmp_path / "talk", tiers, command)
    assert said(path) == SAID
    assert read(path).meta["unread_tiers"] == ["Ada - words", "Deutsch", "phones"]


def test_a_listener_who_only_speaks_over_another_is_a_speaker(tmp_path):
    path = textgrid(tmp_path / "talk", {"Ada": ADA, "Ben": [(1, 1.5, "yes indeed, I see")]})
    assert [speaker for speaker, _ in said(path)] == ["Ada", "Ben", "Ada"]


def test_textgrids_that_cannot_be_read(tmp_path, write):
    with pytest.raises(BadInput, match="text format"):
        read(textgrid(tmp_path / "binary", {"Ada": ADA}, "Save as binary file"))
    with pytest.raises(BadInput, match="cut short"):
        read(write("cut", textgrid(tmp_path / "talk", {"Ada": ADA}).read_bytes()[:600]))


def test_elan_with_the_text_under_a_reference_tier(tmp_path):
    eaf = pympi.Eaf()
    eaf.add_linguistic_type("child", "Symbolic_Association", timealignable=False)
    eaf.add_tier("ref@A", part="Ada")
    for name in "ft@A", "tx@A":
        eaf.add_tier(name, "child", "ref@A")
    for start, end, text in ADA:
        eaf.add_annotation("ref@A", start * 1000, end * 1000, f"talk.{start}")
        eaf.add_ref_annotation("ft@A", "ref@A", start * 1000 + 1, "a translation")
        eaf.add_ref_annotation("tx@A", "ref@A", start * 1000 + 1, text)
    eaf.add_tier("Ben")
    eaf.add_annotation("Ben", 4000, 5000, "Čaj?")
    eaf.to_file(str(tmp_path / "talk.eaf"))
    assert said(tmp_path / "talk.eaf") == SAID


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.lab", "12 15 people came\n"),
        ("a.lab", "0 2500000 sil\n2500000 4000000 12 15\n4000000 9000000 people came\n"),
        ("a.txt", "0.000000\t1.500000\t12 15\n1.500000\t3.000000\tpeople came\n"),
    ],
)
def test_label_files(turns, name, content):
    assert turns(content, name) == [(None, "12 15 people came")]
