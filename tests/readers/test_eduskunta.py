import json

import pytest

from onrecord.readers import documents, read

MINUTES = """<Siirto xmlns="urn:a" xmlns:m="urn:b">
<Poytakirja m:eduskuntaTunnus="PTK 3/2020 vp" m:kokousAloitusHetki="2020-06-02T13:00:00">
<Asiakohta><KohtaNumero>2.10</KohtaNumero>
<KohtaNimeke><NimekeTeksti>Satama</NimekeTeksti></KohtaNimeke>
<PuheenvuoroToimenpide m:puheenvuoroLuokitusKoodi="V"><Toimija><Henkilo m:muuTunnus="12">
<EtuNimi>Aino </EtuNimi><SukuNimi>Kivi</SukuNimi><LisatietoTeksti>sd</LisatietoTeksti></Henkilo>
</Toimija><PuheenvuoroOsa m:puheenvuoroAloitusHetki="2020-06-02T13:01:00"><KohtaSisalto>
<KappaleKooste>Arvoisa [Hälinää] <i>puhemies</i>! (Eero Oja: Ei!) 5\xa0§ (uusi).</KappaleKooste>
<PuheenjohtajaRepliikki><PuheenjohtajaTeksti>Toinen varapuhemies Ilta Suo</PuheenjohtajaTeksti>
<KappaleKooste>Aika!</KappaleKooste></PuheenjohtajaRepliikki>
<KappaleKooste>Kiitos.</KappaleKooste></KohtaSisalto></PuheenvuoroOsa></PuheenvuoroToimenpide>
<Toimenpide><KappaleKooste>Keskustelu päättyi.</KappaleKooste></Toimenpide>
</Asiakohta></Poytakirja></Siirto>"""


def test_the_chair_inside_a_speech_is_a_speech_of_its_own(write):
    transcript = read(write("a.xml", MINUTES))
    first, chair, rest = transcript.speeches
    assert [(speech.speaker, speech.text) for speech in transcript.speeches] == [
        ("Aino Kivi", "Arvoisa puhemies! 5 § (uusi)."),
        ("Ilta Suo", "Aika!"),
        ("Aino Kivi", "Kiitos."),
    ]
    assert chair.meta["inside"] == rest.meta["continues"] == first.id
    assert [note.text for note in first.notes] == ["Satama", "Hälinää", "Eero Oja: Ei!"]
    assert rest.notes[0].kind == "clerk"
    assert first.meta == {
        "speaker_id": 12,
        "party": "sd",
        "role": "Regular",
        "speech_type": "reply",
        "start_time": "2020-06-02T13:01:00+03:00",
        "agenda_item": "2.10",
        "agenda_title": "Satama",
    }
    assert (transcript.meta["date"], transcript.meta["session"]) == ("2020-06-02", "PTK 3/2020 vp")


def test_the_webcasts_json(turns):
    remark = [
        {"v:PuheenjohtajaTeksti": "Puhemies Ilta Suo"},
        {
            "s:KappaleKooste": [
                {"text": "Asia"},
                {"s:HarvaKursiiviTeksti": 3},
                {"text": ". Kiitos."},
            ]
        },
    ]
    minutes = {"ptk:Poytakirja": [{"v:Asiakohta": {"v:PuheenjohtajaRepliikki": remark}}]}
    assert turns(json.dumps(minutes), "a.json") == [("Ilta Suo", "Asia 3. Kiitos.")]


def test_the_apis_speeches(write):
    speech = {
        "id": "PUH 1",
        "puhuja": {"henkilonro": "12", "etunimi": "Aino", "sukunimi": "Kivi", "asema": None},
        "aloitushetki": "2024-10-09T22:30:00+00:00",
        "puheenvuoro": "Hyvä [Naurua] asia.",
        "puheenjohtajanRepliikki": {"puheenjohtaja": '"Puhemies Ilta Suo"', "repliikki": "Kiitos."},
    }
    transcript = read(write("a.json", json.dumps({"results": [{"puheenvuoro": speech}]})))
    assert [(s.id, s.speaker, s.text) for s in transcript.speeches] == [
        ("PUH 1", "Aino Kivi", "Hyvä asia."),
        ("PUH 1.chair", "Ilta Suo", "Kiitos."),
    ]
    assert transcript.meta["date"] == "2024-10-10"


@pytest.mark.parametrize("sitting", ["007-2020", "019-2016", "035-2018"])
def test_real_minutes_agree_with_aaltos_parse(shared, sitting):
    folder = shared / "samples/eduskunta"
    theirs = json.loads((folder / f"aalto-parsed/session-{sitting}.json").read_bytes())
    statements = [(item["number"], s) for item in theirs["subsections"] for s in item["statements"]]
    speeches = read(folder / f"ptk-xml/session-{sitting}.xml").speeches
    whole = [s for s in speeches if not s.meta.keys() & {"inside", "continues"}]
    assert [
        (s.meta["agenda_item"], s.speaker, s.meta.get("speaker_id", 0), s.meta.get("party", ""))
        for s in whole
    ] == [(n, f"{s['firstname']} {s['lastname']}", s["mp_id"], s["party"]) for n, s in statements]
    embedded = [s["embedded_statement"]["text"].split()[:3] for _, s in statements]
    # Of several remarks by the chair inside one speech, they keep the first.
    first = {s.meta["inside"]: s.text.split()[:3] for s in speeches[::-1] if "inside" in s.meta}
    assert list(first.values())[::-1] == list(filter(None, embedded))


def test_every_real_record_reads(shared):
    folder = shared / "samples/eduskunta"
    minutes = sorted(folder.glob("ptk-xml/*"))
    assert [path.name for path in set(minutes) - set(documents(minutes))] == [
        "session-061-2020-tos.xml"
    ]
    for path in (*documents(minutes), *folder.glob("*/transcript*"), *folder.glob("api*/*")):
        assert all(speech.speaker and "[" not in speech.text for speech in read(path).speeches)
