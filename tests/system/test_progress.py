import time

from onrecord.system import progress
from onrecord.system.progress import Progress


def work(shown):
    with shown.showing({"listening": 4}, timed=True):
        for _ in range(3):
            time.sleep(0.01)
            shown.advance("listening")


def test_short_work_says_nothing_in_a_log(capsys):
    work(Progress())
    assert list(Progress().track("ab", "Exporting", 2)) == ["a", "b"]
    assert capsys.readouterr() == ("", "")


def test_long_work_says_how_far_it_is_unless_quiet(capsys, monkeypatch):
    monkeypatch.setattr(progress, "LOG_SECONDS", 0)
    monkeypatch.setattr(progress, "NOTABLE_SECONDS", 0)
    work(Progress(quiet=True))
    assert capsys.readouterr() == ("", "")
    work(Progress())
    assert capsys.readouterr().err.splitlines()[-2:] == [
        "listening 75%, 1 s left",
        "Listening: 0 s",
    ]


def test_a_terminal_gets_a_bar_whose_title_is_plain_text(capsys, monkeypatch):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    with Progress().bar("[b]a.mp4") as reach:
        reach(1, 4)
    shown = capsys.readouterr().err
    assert "[b]a.mp4" in shown
    assert "25%" in shown
