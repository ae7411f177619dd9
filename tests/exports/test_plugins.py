import pytest

from onrecord.errors import UsageError
from onrecord.system import plugins

PLUGIN = """
from onrecord.exports.formats import Format

IDS = Format("tiny_export:write", "the clips' ids", ("unit", "filters"), file=True)

def write(export):
    export.out.write_text(" ".join(export.stream(ids)))

def ids(export, recording):
    return [segment.id for segment in export.labelled(recording)]
"""


@pytest.fixture
def installed(tmp_path, monkeypatch):
    (tmp_path / "tiny_export.py").write_text(PLUGIN)
    (about := tmp_path / "tiny_export-1.dist-info").mkdir()
    (about / "METADATA").write_text("Name: tiny-export\nVersion: 1\n")
    (about / "entry_points.txt").write_text(
        "[onrecord.exports]\nids = tiny_export:IDS\nodd = tiny_export:ids\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    plugins._installed.cache_clear()
    yield
    plugins._installed.cache_clear()


def test_another_package_adds_a_format(installed, corpus, tmp_path):
    for _ in "first", "again":
        written = corpus.export("ids", tmp_path / "ids.txt").read_text()
    assert written.split() == [segment.id for segment in corpus.segments()] != []


@pytest.mark.parametrize(
    ("format", "options", "message"),
    [
        ("idz", {}, "knesset, ids, odd"),
        ("odd", {}, "is not a Format"),
        ("ids", {"text": "spoken"}, "has no option 'text'"),
    ],
)
def test_mistakes_with_a_plugin_are_named(installed, corpus, tmp_path, format, options, message):
    with pytest.raises(UsageError, match=message):
        corpus.export(format, tmp_path / "out", **options)
