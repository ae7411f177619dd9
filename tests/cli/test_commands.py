import json
import subprocess
import sys

import fakes
import pytest

from onrecord.cli import main

FIELDS = """id recording transcript speech speaker text char_start char_end spoken meta start end
    asr cer score kept reason voice_matches words speech_rate articulation_rate person"""


@pytest.fixture
def run(capsys):
    def run(*arguments):
        with pytest.raises(SystemExit) as ended:
            main([str(argument) for argument in arguments])
        return ended.value.code, *capsys.readouterr()

    return run


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    turns = [
        *fakes.speeches(1),
        {"speaker": "Speaker B", "text": "This was written down but never delivered.", "said": ""},
        *fakes.speeches(2, count=2),
        {"said": "Somebody shouts a remark from the gallery."},
    ]
    return fakes.corpus(tmp_path_factory.mktemp("cli"), {"monday": turns}).path


def lines(text):
    return [json.loads(line) for line in text.splitlines()]


def test_build_prints_its_summary_and_names_what_failed(run, tmp_path):
    given = fakes.inputs(tmp_path / "in", audio=False)
    command = "build", given, "-o", tmp_path / "my corpus", "--language", "en", "--workers", 0
    status, out, err = run(*command, "--set", "filters.max_cer=0.2")
    assert (status, err.splitlines()[0]) == (0, "Found 2 recordings and 2 transcripts.")
    assert f"onrecord export '{tmp_path}/my corpus'" in out
    (given / "[red]empty.ctm").touch()
    status, out, err = run(*command, "--quiet")
    assert (status, err) == (1, f"onrecord: {given}/[red]empty.ctm: holds no recognised words\n")
    assert "36 clips" in out


def test_export_keeps_to_the_documented_fields(run, corpus, tmp_path):
    command = "export", corpus, "--format", "jsonl", "-o", tmp_path / "out.jsonl", "--workers", 0
    assert run(*command)[0] == 0
    kept = lines((tmp_path / "out.jsonl").read_text())
    assert all(list(clip) == FIELDS.split() and clip["kept"] for clip in kept)
    assert len(kept) == 24
    assert run(*command, "--all")[0] == 0
    rest = [clip for clip in lines((tmp_path / "out.jsonl").read_text()) if not clip["kept"]]
    assert [(clip["text"][:8], clip["start"] is None) for clip in rest] == [
        ("", False),
        ("This was", True),
    ]
    assert run(*command, "--min-duration", 20)[0] == 2
    assert (tmp_path / "out.jsonl").read_text()


def test_read_prints_json_lines(run, tmp_path):
    (tmp_path / "day.txt").write_text("Chair: Hyvää päivää.\n\nMember: Kiitos.\n", "utf-8")
    status, out, _ = run("read", tmp_path / "day.txt")
    assert status == 0
    assert [(each["id"], each["speaker"], each["text"]) for each in lines(out)] == [
        ("day.1", "Chair", "Hyvää päivää."),
        ("day.2", "Member", "Kiitos."),
    ]


def test_search_prints_hits_and_nothing_else(run, corpus):
    word = fakes.speeches(1)[0]["text"].split()[1]
    status, out, _ = run("search", corpus, f'[word="{word}"]', "--limit", 1)
    assert status == 0 and word in out and out.count("\n") == 1
    assert run("search", corpus, "zebra")[:2] == (0, "")
    status, out, err = run("search", corpus, f'"{word.upper()}"', "--record-only")
    assert (status, out) == (0, "") and "%c" in err
    table = "--frequencies", "norm", "--across", "party", "--format", "csv"
    assert run("search", corpus, word, *table)[1].startswith("norm,party,hits,words,per_million")
    assert run("search", corpus, word, "--across", "party")[0] == 2


def test_report_as_tables_and_as_json(run, corpus):
    assert "24 clips kept" in run("report", corpus)[1]
    assert json.loads(run("report", corpus, "--json", "--unit", "turn")[1])["unit"] == "turn"


def test_a_wrong_call_has_status_two(run, corpus, tmp_path):
    given, new = corpus.parent / "input", tmp_path / "new"
    for arguments in [
        ("build", given, "-o", new),
        ("build", given, "-o", new, "-l", "en", "--set", "nonsense"),
        ("build", given, "-o", new, "-l", "en", "--set", "quiet=true"),
        ("build", given, "-o", new, "-l", "en", "--speaker-pattern", "("),
        ("build", given, "-o", given, "-l", "en"),
        ("export", given, "-o", new),
        ("export", corpus, "-o", new, "--format", "nonsense"),
        ("export", corpus, "-o", new, "--set", "nonsense=1"),
        ("read", new),
        ("search", corpus, "[word="),
        ("prune", tmp_path),
    ]:
        status, out, err = run(*arguments)
        assert (status, out) == (2, "") and err, arguments
    assert not new.exists()


@pytest.mark.parametrize("command", ["--help", "read", "export"])
def test_light_commands_import_nothing_heavy(corpus, tmp_path, command):
    arguments = {
        "read": [corpus.parent / "input" / "monday-record.jsonl"],
        "export": [corpus, "-o", tmp_path / "out.jsonl"],
    }.get(command, [])
    call = [sys.executable, "-X", "importtime", "-m", "onrecord", command, *arguments]
    log = subprocess.run(call, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "typer" in imported
    assert not imported & {"torch", "numba", "scipy", "av", "pyarrow", "fastapi", "httpx"}
    assert command == "export" or "numpy" not in imported
