"""A reader from another package, installed as pip would install it."""

import json
import os
import subprocess
import sys

import pytest

READER = """
from onrecord.data.transcript import Speech, Transcript

def fits(document):
    return document.head.startswith(b"#duet")

def read(document):
    turns = [line.split("=") for line in document.text.splitlines()[1:]]
    return Transcript(document.name, tuple(Speech("", who, said) for who, said in turns))
"""


@pytest.fixture
def python(tmp_path):
    (tmp_path / "duet.py").write_text(READER)
    (info := tmp_path / "duet-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: duet\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[onrecord.readers]\nduet = duet\n")
    (tmp_path / "a.duet").write_text("#duet\nAnn=Good morning.\nBo=And to you.\n")
    (tmp_path / "b.jsonl").write_text('{"speaker": "Cy", "text": "Order."}\n')
    env = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])}
    return lambda *arguments: subprocess.run(
        [sys.executable, *arguments], cwd=tmp_path, env=env, capture_output=True, text=True
    )


def speeches(done):
    assert done.returncode == 0, done.stderr
    rows = map(json.loads, done.stdout.splitlines())
    return [(row["id"], row["speaker"], row["text"]) for row in rows]


def test_a_plug_in_reads_its_own_format_and_leaves_the_others(python):
    assert speeches(python("-m", "onrecord", "read", "a.duet")) == [
        ("a.1", "Ann", "Good morning."),
        ("a.2", "Bo", "And to you."),
    ]
    assert speeches(python("-m", "onrecord", "read", "b.jsonl")) == [("b.1", "Cy", "Order.")]


def test_a_plug_ins_files_are_told_from_recordings(python):
    code = "import pathlib, onrecord.readers as r; print(r.is_document(pathlib.Path('a.duet')))"
    assert python("-c", code).stdout == "True\n"


def test_a_plug_in_that_cannot_be_imported_is_named(python, tmp_path):
    (tmp_path / "duet.py").unlink()
    done = python("-m", "onrecord", "read", "b.jsonl")
    assert done.returncode != 0
    assert "duet cannot be loaded" in done.stderr and "Traceback" not in done.stderr
