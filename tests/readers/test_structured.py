"""The built-in mappings, on invented records in each schema, and mappings of the user's own."""

import json
import re
from pathlib import Path

import fakes
import pytest
from hypothesis import given
from hypothesis import strategies as st

import onrecord
from onrecord.errors import BadInput, UsageError
from onrecord.readers.mapping import BUILT_IN, load_mappings

ROOT = Path(__file__).parents[2]

AKOMA = """<an:akomaNtoso xmlns:an="http://www.akomantoso.org/2.0" xmlns="urn:x"><debate><meta>
<identification><FRBRWork><FRBRdate date="2024-02-15"/></FRBRWork></identification><references>
<TLCPerson id="ada" showAs="Ms. Ada Stone"/><TLCPerson eId="ben" showAs="unmatched"/>
</references></meta><debateBody><debateSection><heading>Harbours</heading>
<question by="#ada" to="#minister"><p>1. Ada Stone asked the Minister.</p></question>
<speech by="#ada"><from>The Minister<recordedTime time="2024-02-15T10:00:00"/></from>
<p>The wall <remark>(points)</remark> has cracked.</p><p>Mend it.</p></speech>
<speech by="#ben"><from>An Ceann Comhairle</from><p>Order.</p></speech>
<speech by="#"><from>Deputies</from><p>Hear, hear.</p></speech><summary>Question put.</summary>
<answer by="#ben"><from>Deputy Ben Reed</from><p>No.</p></answer>
</debateSection></debateBody></debate></an:akomaNtoso>"""

BUNDESTAG = """<dbtplenarprotokoll sitzung-datum="15.02.2024"><sitzungsverlauf><sitzungsbeginn>
<name>Vizepräsidentin Dr. Cora Thal:</name><p klasse="J_1">Guten Morgen.</p></sitzungsbeginn>
<tagesordnungspunkt top-id="TOP 1"><p klasse="J">Ich rufe auf:</p><p klasse="T_fett">Häfen</p>
<rede id="r1"><p klasse="redner"><redner id="7"><name><vorname>Ada</vorname>
<nachname>Stein</nachname></name></redner>Ada Stein, Bundesministerin für Häfen:</p>
<p klasse="J_1">Die Mau&#173;er bricht.</p><kommentar>(Ben Ried [SPD]: Nein!)</kommentar>
<name>Vizepräsidentin Dr. Cora Thal:</name><p>Eine Frage?</p>
<p klasse="redner"><redner id="7"><name/></redner>Ben Ried (Hof) (SPD):</p><p>Wann?</p></rede>
<p klasse="J">Ich schließe.<sup>1</sup><fussnote>Anlage 2</fussnote></p></tagesordnungspunkt>
</sitzungsverlauf><anlagen><rede><p>Zu Protokoll.</p></rede></anlagen></dbtplenarprotokoll>"""

CANADA = """<Hansard xml:lang="EN"><ExtractedInformation>
<ExtractedItem Name="MetaDateNumDay">15</ExtractedItem>
<ExtractedItem Name="MetaDateNumMonth">02</ExtractedItem>
<ExtractedItem Name="MetaDateNumYear">2024</ExtractedItem></ExtractedInformation><HansardBody>
<ParaText>The House met.</ParaText><Intervention><PersonSpeaking>
<Affiliation DbId="1">The Chair (Mrs. Cora Vale (Eastport, Lib.))</Affiliation>:</PersonSpeaking>
<Content><ParaText>Order.</ParaText></Content></Intervention><Intervention><PersonSpeaking>
<Affiliation DbId="2">L’hon. Ada Stone (ministre (Ports), NPD)</Affiliation></PersonSpeaking>
<Content><ParaText>moved that the bill be read.</ParaText>
<ParaText>She said: The <Affiliation DbId="3">member</Affiliation> is wrong.</ParaText>
<Timestamp>(1435)</Timestamp><ParaText> <B>Some hon. members</B>: Oh, oh!</ParaText>
<ParaText>Quite wrong.</ParaText><ParaText><B>Mr. Ben Reed:</B> No.</ParaText>
<ParaText>Never.</ParaText></Content></Intervention><Intervention><PersonSpeaking>
<Affiliation DbId="1">The Chair</Affiliation>:</PersonSpeaking>
<Content><ParaText>Thanks.</ParaText></Content></Intervention></HansardBody></Hansard>"""

PUBLICWHIP = """<?xml version="1.0" encoding="ISO-8859-1"?>
<!DOCTYPE publicwhip [<!ENTITY pound "&#163;"><!ENTITY oacute "&#243;">]><publicwhip>
<major-heading>Harbours</major-heading>
<speech nospeaker="true"><p>The Minister was asked</p></speech>
<speech id="uk.org.publicwhip/debate/2024-02-15a.1.1" speakername="Ada St&oacute;ne">
<p>It costs &pound;5 <i>or</i> &pound;6. [<i>Interruption.</i>] Yes.</p>
<p class="italic">Question put.</p></speech>
<speech speakername="Hon. Members"><p>No!</p></speech></publicwhip>"""

EUROPARL = """<?xml version="1.0"?><HTML><HEAD><META>15-02-2024</META></HEAD><DEBATS><CHAPTER>
<TL-CHAP VL="EN">Harbours</TL-CHAP><INTERVENTION><ORATEUR LIB="Cora | Vale" MEPID="1" LG="FR">
<EMPHAS NAME="B">La Présidente. – </EMPHAS></ORATEUR><PARA>Silence.</PARA></INTERVENTION>
<INTERVENTION><ORATEUR LIB="Ada | Stone"><EMPHAS NAME="B">Ada Stone, </EMPHAS></ORATEUR>
<PARA><EMPHAS NAME="I">rapporteur</EMPHAS>. – It stands <EMPHAS NAME="I">de jure</EMPHAS> – just.
</PARA><PARA><EMPHAS NAME="I">The debate is closed</EMPHAS></PARA></INTERVENTION>
<INTERVENTION><ORATEUR LIB="Ben | Reed"/><PARA><EMPHAS NAME="I">in writing</EMPHAS>. – No.</PARA>
</INTERVENTION></CHAPTER></DEBATS></HTML>"""

NAME = '<td><p class="contents"> <span class="doc_subtitle_level1_bis"><span class="bold">{}</span>'
EUROPARL_PAGE = f"""<!DOCTYPE html><html><title>Report - Thursday, 15 February 2024</title><table>
<tr><td><p class="contents" align="center"><span class="bold">VORSITZ: CORA VALE</span><br>
<span class="italic">Vizepräsidentin</span></p></td>
<tr>{NAME.format("Die Präsidentin.")}</span> – Ruhe.</p></td>
<tr>{NAME.format("Ada Stone, ")}</span> <span class="italic">rapporteur</span>
<span class="bold">.</span> – <span class="italic">De jure</span> it stands.</p>
<p class="contents"><span class="italic">(Applause)</span></p></td>
<tr>{NAME.format("Ben Reed (NI), ")}</span> <span class="italic">in writing</span>. – No.</p></td>
</table></html>"""

TURNS = [
    {"speaker": {"name": "Ada Stone"}, "text_blocks": [{"text": "One."}, {"text": "Two."}]},
    {"speaker": None, "text_blocks": [{"text": "(Laughter.) Three."}]},
]
OYEZ = {
    "title": "Oral Argument - February 15, 2024",
    "transcript": {"sections": [{"turns": TURNS}]},
}

EXPECTED = {
    "akoma-ntoso": (
        AKOMA,
        "Ada Stone: The wall has cracked.\nMend it.|Ben Reed: Order.|None: Hear, hear."
        "|Ben Reed: No.",
    ),
    "bundestag": (
        BUNDESTAG,
        "Cora Thal: Guten Morgen.|Cora Thal: Ich rufe auf:|Ada Stein: Die Mauer bricht."
        "|Cora Thal: Eine Frage?|Ben Ried: Wann?|Cora Thal: Ich schließe.",
    ),
    "canada": (
        CANADA,
        "Cora Vale: Order.|Ada Stone: The member is wrong.|None: Oh, oh!|Ada Stone: Quite wrong."
        "|Ben Reed: No.\nNever.|Cora Vale: Thanks.",
    ),
    "publicwhip": (PUBLICWHIP, "Ada Stóne: It costs £5 or £6. Yes.|None: No!"),
    "europarl-xml": (EUROPARL, "Cora Vale: Silence.|Ada Stone: It stands de jure – just."),
    "europarl-html": (EUROPARL_PAGE, "CORA VALE: Ruhe.|Ada Stone: De jure it stands."),
    "oyez": (json.dumps(OYEZ), "Ada Stone: One.\nTwo.|None: Three."),
}


def spoken(transcript):
    return "|".join(f"{speech.speaker}: {speech.text}" for speech in transcript.speeches)


@pytest.mark.parametrize("format", EXPECTED)
def test_built_in_layouts(write, format):
    content, expected = EXPECTED[format]
    transcript = onrecord.read(write("record", content))
    assert spoken(transcript) == expected
    assert (transcript.meta["format"], transcript.meta["date"]) == (format, "2024-02-15")


def test_every_built_in_mapping_is_tested_and_would_pass_as_the_users():
    paths = sorted(BUILT_IN.glob("*.toml"))
    assert {path.stem for path in paths} == EXPECTED.keys()
    assert all(mapping.signature for mapping in load_mappings(paths))


def test_a_number_that_the_record_gives_to_two_people_stays_with_the_first(write):
    speeches = onrecord.read(write("record.xml", BUNDESTAG)).speeches
    assert [s.speaker for s in speeches if "speaker_id" in s.meta] == ["Ada Stein"]


def test_the_guides_examples(write):
    page = (ROOT / "docs/guide/mappings.md").read_text("utf-8")
    xml, first, data, second = re.findall(r"```(?:xml|toml|json)\n(.*?)```", page, re.DOTALL)
    mappings = [write("a.toml", first), write("b.toml", second)]
    dutch = onrecord.read(write("a.xml", xml), mappings=mappings)
    assert spoken(dutch) == "Steenhof: De haven heeft nieuwe kranen nodig."
    assert dutch.speeches[0].meta == {"agenda_item": "Havens", "party": "PvdH"}
    assert dutch.meta == {"date": "2024-02-15"}
    assert spoken(onrecord.read(write("b.json", data), mappings=mappings)) == (
        "Ada Stone: The sitting is open."
    )
    assert spoken(onrecord.read(write("c.xml", AKOMA), mappings=mappings)).startswith("Ada Stone")


@pytest.mark.parametrize(
    ("mapping", "record"),
    [
        ('speech = "//u"\nspeaker = "who"', "<r>x<u><who>A</who> Yes.</u>x<u>No.</u></r>"),
        (
            'heading = "//h"\nspeaker = "."\ntext = "//p"',
            "<r><h>A</h><p>Yes.</p><h/><p>No.</p></r>",
        ),
        ('speech = "item"\nspeaker = "_1_st"\ntext = "t"', '{"1 st":"A","t":"Yes."}\n{"t":"No."}'),
    ],
)
def test_short_mappings(write, mapping, record):
    transcript = onrecord.read(write("record", record), mappings=[write("m.toml", mapping)])
    assert spoken(transcript) == "A: Yes.|None: No."


@pytest.mark.parametrize(
    ("mapping", "cause"),
    [
        ("speech = ", "cannot be read as TOML"),
        ('speach = "//u"', "unknown field `speach`"),
        ('speaker = "@who"', "needs `speech` or `heading`"),
        ('speech = "$.turns[*]"', "`speech`.*is not XPath"),
        ('speech = "//tei:u"', "no prefixes"),
        ('speech = "//u"\nanonymous = "("', "`anonymous`.*not a regular expression"),
        ('speech = "//u"\ntext = "@who"', "must select elements"),
        ('speech = "//turn"', "no mapping that was given finds a speech"),
    ],
)
def test_a_wrong_mapping_is_explained(write, mapping, cause):
    record = write("record.xml", '<r><u who="A">Yes.</u></r>')
    with pytest.raises((UsageError, BadInput), match=cause):
        onrecord.read(record, mappings=[write("m.toml", mapping)])


WORDS = st.lists(st.text("abč<&\"'", min_size=1), min_size=1).map(" ".join)


@given(st.lists(st.tuples(WORDS, WORDS), min_size=1), st.dictionaries(st.text(), st.text()))
def test_any_json_keeps_each_text_with_its_speaker(tmp_path_factory, turns, others):
    folder = tmp_path_factory.mktemp("json")
    (folder / "m.toml").write_text('speech = "turns"\nspeaker = "by"\ntext = "said"')
    record = {"about": others, "turns": [{"said": text, "by": name} for name, text in turns]}
    (folder / "r.json").write_text(json.dumps(record))
    speeches = onrecord.read(folder / "r.json", mappings=[folder / "m.toml"]).speeches
    assert [(speech.speaker, speech.text) for speech in speeches] == turns


def test_a_build_follows_a_recipes_mapping_and_its_changes(write, tmp_path):
    turns = fakes.speeches(1)
    given = fakes.inputs(tmp_path / "input", {"day": turns}, audio=False)
    (given / "day-record.jsonl").unlink()
    write(
        "input/minutes.json", json.dumps({"segments": [t | {"start": 0, "end": 1} for t in turns]})
    )
    recipe = write("own/recipe.toml", 'mappings = ["m.toml"]')
    for key in "speaker", "party":
        write("own/m.toml", f'speech = "segments"\nspeaker = "{key}"\ntext = "text"')
        corpus = fakes.build(given, tmp_path / "corpus", recipe=recipe)
        assert {clip.speaker for clip in corpus.segments()} == {turn[key] for turn in turns}
