"""Conditions, caps and a user's own clips: the same in Python, the report and every format."""

import inspect
import json
import pickle
from collections import Counter
from dataclasses import replace

import fakes
import pyarrow.parquet as pq
import pytest
import soundfile

import onrecord
from onrecord.cli import main
from onrecord.errors import UsageError
from onrecord.exports.destination import read_receipt
from onrecord.exports.formats import FORMATS

FORMULA = "Thank you very much indeed, Madam President."
DATES = {"january": "2020-01-15", "march": "2020-03-31", "later": "2021-03-01"}


@pytest.fixture(scope="module")
def year(tmp_path_factory, turns):
    def sitting(seed, date):
        own = turns(seed)
        for turn in own[::2]:
            turn["text"] += f" {FORMULA}"
        own[3]["speaker"] = "Dr ANN LEE"
        return [turn | {"date": date, "term": 8 + seed} for turn in own]

    sittings = {name: sitting(n, date) for n, (name, date) in enumerate(DATES.items())}
    return fakes.corpus(tmp_path_factory.mktemp("year"), sittings, speakers=True)


def lines(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


@pytest.mark.parametrize(
    ("where", "recordings"),
    [
        ("date=2020", {"january", "march"}),
        (["date>=2020-02", "date<=2020-03"], {"march"}),
        ("date>2020", {"later"}),
        ("term>=9", {"march", "later"}),  # as numbers
        (["recording=january", "Recording=LATER"], {"january", "later"}),
        (["recording!=january", "recording!=later"], {"march"}),
        ({"term": [8, 10]}, {"january", "later"}),
    ],
)
def test_conditions(year, where, recordings):
    expected = [clip for clip in year.segments() if clip.recording in recordings]
    assert list(year.segments(where=where)) == expected


def test_a_speaker_is_a_person_in_any_spelling(year):
    for name in "ann lee", "Lee, Ann":
        found = {clip.speaker for clip in year.segments(where={"speaker": name})}
        assert found == {"Ann Lee", "Dr ANN LEE"}
    assert not {clip.speaker for clip in year.segments(where="speaker!=Ann Lee")} & found


def test_a_misspelt_condition_does_not_pass(year, caplog):
    for where in "partie!=Blue", "party", "date>=31.3.2020", "split=test":
        with pytest.raises(UsageError):
            year.segments(where=where)
    year.segments(where="party!=Bleu")
    assert "No clip has the party 'Bleu'" in caplog.text


def test_caps_spread_over_sittings_and_keep_the_best(year):
    everything = [clip for clip in year.segments() if clip.text == FORMULA]
    kept = [clip for clip in year.segments(max_repeats=3) if clip.text == FORMULA]
    assert len(everything) > 3 and sorted(clip.recording for clip in kept) == sorted(DATES)
    for clip in kept:
        assert clip.score == max(c.score for c in everything if c.recording == clip.recording)

    seconds, sittings = Counter(), set()
    for clip in year.segments(max_speaker_minutes=0.3):
        seconds[year.person(clip) or clip.speaker] += clip.duration
        sittings.add((year.person(clip), clip.recording))
    assert len(seconds) == 3 and all(14 < each <= 18 for each in seconds.values())
    assert len(sittings) == 9


@pytest.mark.parametrize("workers", [0, 2])
def test_the_report_and_the_card_agree(year, tmp_path, workers):
    options = {"where": "date=2020", "max_repeats": 1, "max_speaker_minutes": 0.5}
    clips, total = list(year.segments(**options)), year.report(**options)["total"]
    out = year.export("flac", tmp_path / "out", workers=workers, **options)
    assert [line["id"] for line in lines(out / "metadata.jsonl")] == [clip.id for clip in clips]
    assert total["clips"] == len(clips) == read_receipt(out).clips
    assert sum(total["seconds"].values()) == pytest.approx(total["duration"])
    assert total["seconds"]["not_selected"] > total["seconds"]["kept"]
    card = (out / "README.md").read_text()
    assert f"**{total['estimated_exact']:.1%}**" in card and f"| {total['speakers']} | 2 |" in card
    assert "2020-01-15 to 2020-03-31" in card


@pytest.mark.parametrize("format", FORMATS)
def test_every_format_selects(year, tmp_path, format):
    out = year.export(format, tmp_path / "out", where="recording=march", text="record")
    files = [out] if out.is_file() else [path for path in out.rglob("[!.]*") if path.is_file()]
    tables = [
        str(pq.read_table(path).drop_columns("audio"))
        for path in files
        if path.suffix == ".parquet"
    ]
    held = b" ".join(
        [
            *(bytes(p.relative_to(tmp_path)) + p.read_bytes() for p in files),
            *map(str.encode, tables),
        ]
    )
    assert b"march" in held and b"january" not in held


def test_a_users_own_clips_keep_the_writers_splits_and_card(year, tmp_path):
    own = [replace(c, text=c.text.upper()) for c in year.segments() if c.duration > 4]
    out = year.export(
        "flac", tmp_path / "out", segments=iter(own[::-1]), test="march", resplit=True
    )
    found = [line for name in ("train", "test") for line in lines(out / f"{name}_metadata.jsonl")]
    assert {(line["id"], line["text"]) for line in found} == {(c.id, c.text) for c in own}
    assert f"| all | {len(own)} |" in (out / "README.md").read_text()
    with pytest.raises(UsageError, match="as they are"):
        year.export("flac", tmp_path / "other", segments=own, min_score=0.9)


def test_a_clip_knows_its_audio_and_its_line(year, tmp_path):
    clip = next(year.segments(min_score=0.1, min_duration=4))
    assert clip.duration >= 4 and clip.to_dict() in lines(year.export("jsonl", tmp_path / "a"))
    flac = next(year.export("flac", tmp_path / "b", segments=[clip]).rglob("*.flac"))
    for same in clip, replace(clip, text="Other."), pickle.loads(pickle.dumps(clip)):
        assert (same.load_audio() == soundfile.read(flac, dtype="float32")[0]).all()
    for job in onrecord.export, onrecord.report, year.segments, year.export, year.report:
        assert {"min_score", "where", "max_repeats"} < inspect.signature(job).parameters.keys()


def test_one_filter_changes_only_that_filter_of_a_recipe(year, tmp_path, capsys):
    with pytest.raises(SystemExit) as ended:
        main(["export", str(year.path), "-f", "eduskunta", "-o", str(tmp_path / "out"),
              "--min-duration", "1", "--split-by", "none"])  # fmt: skip
    card = (tmp_path / "out/README.md").read_text()
    assert not ended.value.code and '"min_duration": 1.0' in card
    assert '"max_cer": 0.3' in card and '"min_score": 0.0' in card
    assert f": {read_receipt(tmp_path / 'out').clips} clips, " in capsys.readouterr().out


@pytest.mark.parametrize("text", ["written", "record"])
def test_a_restored_clip_carries_both_texts(year, tmp_path, text):
    clip = next(year.segments())
    first = replace(clip.words[0], text="Well", written=clip.words[0].text, verdict="changed")
    said = clip.text.replace(clip.words[0].text, "Well", 1)
    meta = clip.meta | {"record_text": clip.text, "record_span": [clip.char_start, clip.char_end]}
    restored = replace(
        clip, text=said, char_start=None, char_end=None, meta=meta, words=(first, *clip.words[1:])
    )
    label = clip.text if text == "record" else said

    def exported(format):
        return year.export(format, tmp_path / format, segments=[restored], text=text)

    rows = [
        pq.read_table(exported(f) / "data").to_pylist()[0] for f in ("parquet", "whisper-training")
    ]
    rows += lines(exported("nemo") / "manifest.jsonl")
    for row in rows:
        assert (row["text"], row["said_text"], row["record_text"]) == (label, said, clip.text)
        assert (row["score"] < 0.5) == (text == "record")
    kaldi = exported("kaldi")
    for name, expected in {"text": label, "text.said": said, "text.record": clip.text}.items():
        assert (kaldi / name).read_text().split(" ", 1)[1] == f"{expected}\n"
    assert lines(exported("jsonl"))[0]["text"] == label
    assert exported("ctm").read_text().split()[4] == label.split()[0]
