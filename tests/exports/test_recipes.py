"""Each recipe end to end: its own kind of record, synthesised speech, and a real model."""

import csv
import json
import shutil
import subprocess
import zipfile

import numpy as np
import pyarrow.parquet as pq
import pytest
import soundfile

import onrecord

WHISPER = "openai/whisper-tiny"  # in place of each recipe's own model

FINNISH = [
    "Arvoisa puhemies! Tämä laki on erittäin tärkeä koko maalle. Meidän täytyy pitää huolta "
    "lapsista ja nuorista.",
    "Minä olen sitä mieltä, että tämä on hyvä asia. Suomessa on monta pientä kuntaa, ja niiden "
    "tilanne on vaikea.",
]
CROATIAN = [
    "Ovo je vrlo važna tema za sve naše građane. Hvala lijepa na vašem pitanju.",
    "Mislim da je to dobra ideja. To nije istina. Mi to ne možemo prihvatiti.",
]
ENGLISH = [
    "This is a very important question for the people of this country. We must do more.",
    "I thank the minister for his answer. The government will look at the matter again.",
]
HEBREW = [
    "שלום לכולם, אני פותח את הישיבה. היום אנחנו מדברים על החוק החדש.",
    "תודה רבה. זה נושא חשוב מאוד למדינת ישראל. אני רוצה לשאול שאלה אחת.",
]
HEBREW_SOUNDS = [  # espeak-ng cannot tell Hebrew's vowels from its spelling
    "[[Sal'om lekul'am]], [[an'i pot'eaX et hajeSiv'a]]. "
    "[[haj'om an'aXnu medabr'im al haX'ok heXad'aS]].",
    "[[tod'a rab'a]]. [[ze nos'e XaS'uv me'od lemedin'at jisra'el]]. "
    "[[an'i rots'a liS'ol Seel'a aX'at]].",
]


def speak(folder, language, speeches):
    """Write the speeches in turn, each at its own pitch. Return when each begins and ends."""
    if not shutil.which("espeak-ng"):
        pytest.skip("espeak-ng is not installed")
    path, parts, spans, now = folder / "sitting.wav", [], [], 0
    for text, pitch in zip(speeches, ("50", "60"), strict=True):
        voice = "-v", f"{language}+klatt", "-s", "150", "-p", pitch
        subprocess.run(["espeak-ng", *voice, "-w", path, text], check=True)
        samples, rate = soundfile.read(path)
        parts += [np.zeros(rate), samples]
        spans.append((now + 1, now := now + 1 + len(samples) / rate))
    soundfile.write(path, np.concatenate([*parts, np.zeros(rate)]), rate)
    return spans


def release(folder, recipe, language, **changes):
    out = folder.parent / f"{folder.name}-{recipe}"
    options = {"model": WHISPER, "workers": 0, "quiet": True, **changes}
    corpus = onrecord.build(folder, out / "corpus", language=language, recipe=recipe, **options)
    assert not corpus.failures
    return corpus.export(recipe, out / "release")


def within(start, end, span):
    return span[0] - 0.5 <= start < end <= span[1] + 0.5


@pytest.mark.model
def test_eduskunta_from_the_minutes_xml(tmp_path):
    spans = speak(tmp_path, "fi", FINNISH)
    turns = "".join(
        f"""<PuheenvuoroToimenpide><Toimija><Henkilo muuTunnus="{number}"><EtuNimi>Testi</EtuNimi>
        <SukuNimi>{name}</SukuNimi><LisatietoTeksti>{party}</LisatietoTeksti></Henkilo></Toimija>
        <PuheenvuoroOsa><KohtaSisalto><KappaleKooste>{text}</KappaleKooste></KohtaSisalto>
        </PuheenvuoroOsa></PuheenvuoroToimenpide>"""
        for number, name, party, text in zip(
            (1, 2), ("Eka", "Toka"), ("sd", "kok"), FINNISH, strict=True
        )
    )
    (tmp_path / "minutes.xml").write_text(
        f"""<Poytakirja eduskuntaTunnus="PTK 7/2020 vp" kokousAloitusHetki="2020-02-13T16:00:00">
        <Asiakohta><KohtaNumero>2.1</KohtaNumero><KeskusteluToimenpide>{turns}
        </KeskusteluToimenpide></Asiakohta></Poytakirja>""",
        "utf-8",
    )
    out = release(tmp_path, "eduskunta", "fi")
    rows = pq.read_table(out / "data").to_pylist()
    assert rows
    for row in rows:
        turn = ["sd", "kok"].index(row["party"])
        assert row["transcription"] in FINNISH[turn] and row["cer"] <= 0.3
        assert within(row["start_time"], row["end_time"], spans[turn])
        assert (row["session"], row["date"]) == ("session_7_2020", "2020-02-13")
    sources = csv.DictReader((out / "segments.csv").open(encoding="utf-8-sig"))
    assert {row["agenda_item"] for row in sources} == {"2.1"}


@pytest.mark.parametrize(
    ("language", "speeches", "changes"),
    [
        ("en", ENGLISH, {"model": "facebook/wav2vec2-base-960h"}),  # the recipe as it stands
        ("hr", CROATIAN, {"max_cer": 0.4}),  # so small a Whisper mishears more
    ],
    ids=["en", "hr"],
)
@pytest.mark.model
def test_parlaspeech_from_parlamint_tei(tmp_path, language, speeches, changes):
    spans = speak(tmp_path, language, speeches)
    name = "ParlaMint-XX_2020-02-13-0"
    turns = "".join(
        f'<u xml:id="{name}.u{n}" who="#Test{n}" ana="#regular"><seg>{text}</seg></u>'
        for n, text in enumerate(speeches)
    )
    (tmp_path / f"{name}.xml").write_text(
        f"""<TEI xmlns="http://www.tei-c.org/ns/1.0" xml:id="{name}" xml:lang="{language}">
        <teiHeader>
        <profileDesc><settingDesc><setting><date when="2020-02-13"/></setting></settingDesc>
        </profileDesc></teiHeader><text><body><div type="debateSection">{turns}</div></body></text>
        </TEI>""",
        "utf-8",
    )
    out = release(tmp_path, "parlaspeech", language, **changes)
    entries = json.loads((out / "alignments/sitting.json").read_bytes())
    matched = [entry for entry in entries if entry["match_error"] is None]
    assert [entry["text"] for entry in matched] == speeches
    assert all(within(e["start"], e["end"], span) for e, span in zip(matched, spans, strict=True))
    lines = [json.loads(line) for line in (out / "jsonl/corpus.jsonl").open("rb")]
    assert lines
    for line in lines:
        info = line["speaker_info"]
        assert speeches[int(info["ID"][-1])][line["text_start"] :].startswith(line["text"])
        assert (info["Date"], info["Speaker_role"]) == ("2020-02-13", "Regular")
        assert (out / "jsonl" / line["audio"]).is_file()
    assert pq.read_table(out / "huggingface/data").num_rows == len(lines)
    assert (out / "concordancer/corpus.vert").read_text("utf-8").count("<s ") == len(lines)


@pytest.mark.model
def test_knesset_from_a_word_protocol(tmp_path):
    spans = speak(tmp_path, "he", HEBREW_SOUNDS)
    paragraphs = [
        *("הכנסת העשרים-וחמש", "פרוטוקול מס' 1", "מישיבת ועדת הכספים", "סדר היום:", "בדיקה"),
        *('<< יור >> היו"ר ישראל ישראלי: << יור >>', HEBREW[0]),
        *("<< דובר >> פלונית אלמונית: << דובר >>", HEBREW[1]),
    ]
    body = "".join(f"<p><r><t>{text.replace('<', '&lt;')}</t></r></p>" for text in paragraphs)
    space = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    with zipfile.ZipFile(tmp_path / "25_ptv_1.doc", "w") as word:
        word.writestr(
            "word/document.xml", f'<document xmlns="{space}"><body>{body}</body></document>'
        )
    out = release(tmp_path, "knesset", "he", second_look=WHISPER)
    folder = out / "sitting"
    assert {path.name for path in folder.iterdir()} == {
        *("audio.m4a", "sitting.doc", "raw.protocol.txt", "raw.full.protocol.txt", "speakers.txt"),
        *("speakers.segments.txt", "prealign.transcript.json", "metadata.json"),
        *(
            f"transcript.{kind}{end}.json"
            for kind in ("aligned", "refined")
            for end in ("", ".map")
        ),
    }
    assert (folder / "raw.protocol.txt").read_text("utf-8") == " ".join(HEBREW)
    assert (folder / "raw.full.protocol.txt").read_text("utf-8").split("\n") == paragraphs
    segments = json.loads((folder / "transcript.aligned.json").read_bytes())["segments"]
    places = json.loads((folder / "transcript.aligned.map.json").read_bytes())
    assert segments
    for segment, place in zip(segments, places, strict=True):
        assert within(segment["start"], segment["end"], spans[place["speaker_ids"][0] - 10_000_000])
    (row,) = csv.DictReader((out / "manifest.csv").open(encoding="utf-8"))
    assert (row["knesset_num"], row["committee_name"]) == ("25", "ועדת הכספים")
    assert 0 < float(row["quality_score"]) < 1
