"""Heading styles are inferred. The layouts imitate real records; names and words are invented."""

# ruff: noqa: E501

import random
import textwrap

import pytest

ENGLISH = [
    "I thank the member for the question, and I will answer it in full before the end of the day.",
    "Mr. Speaker, I urge the House to agree. It has waited long enough.",
    "The point is this: it works.",
    "Thank you. The harbour will open in June.",
    "Harbour Trust reports say otherwise - and they are wrong.",
    "Secondly: the pier has been closed for two years.",
    "Madam Chair, my question to the Minister is simple:",
    "No. That is not what the report on the harbour says.",
]
CHINESE = ["我們現在處理港口的問題。", "政府可否告知本會：", "第一，碼頭已經關閉兩年。", "多謝。"]
HEBREW = ["אני פותח את הדיון על הנמל.", "אני אומר כך: המזח סגור.", "תודה רבה."]
RUSSIAN = ["Порт ждёт кранов три года.", "Во-первых: денег нет.", "Спасибо. Переходим к делу."]

# How a turn is printed, what is said, and each label with its speaker. The first is the chair.
STYLES = {
    "tweede kamer": ("{}:\n{}", ENGLISH, {
        "De voorzitter": "", "De heer Van Steen (VVD)": "De heer Van Steen",
        "Mevrouw Riet (D66)": "Mevrouw Riet", "Minister Dal": "", "Staatssecretaris De Moer": "",
    }),
    "sejm": ("{}:\n{}", ENGLISH, {
        "Marszałek": "", "Poseł Ada Kamień": "", "Poseł Sprawozdawca Jan Trzcina": "",
        "Sekretarz Stanu w Ministerstwie Infrastruktury Ewa Dolina": "",
    }),
    "nationalrat": ("{}: {}", ENGLISH, {
        "Präsident Mag. Jonas Falkner": "", "Abgeordnete Dr. Ada Stein, MSc (ÖVP)": "Abgeordnete Dr. Ada Stein",
        "Abgeordneter Dipl.-Ing. Timo Ried (SPÖ)": "Abgeordneter Dipl.-Ing. Timo Ried",
        "Bundesministerin für Klimaschutz, Umwelt und Verkehr Mira Holtau": "",
    }),
    "lok sabha": ("{}: {}", ENGLISH, {
        "HON. SPEAKER": "", "SHRI ARUN PATHAR (NORTHPUR)": "SHRI ARUN PATHAR",
        "THE MINISTER OF PORTS, SHIPPING AND WATERWAYS (SHRI B. NARKAT)": "SHRI B. NARKAT",
        "SHRIMATI DEVI GHATI (SOUTHPUR)": "SHRIMATI DEVI GHATI",
    }),
    "canberra": ("{}: {}", ENGLISH, {
        "The SPEAKER (09:31)": "The SPEAKER", "Mr STONE (Northport—Minister for Ports) (09:32)": "Mr STONE",
        "Senator REED (Victoria) (10:02)": "Senator REED", "Ms VALE": "",
    }),
    "ottawa": ("{}:\n{}", ENGLISH, {
        "The Speaker": "", "Hon. Ada Stone (Minister of Transport, Lib.)": "Hon. Ada Stone",
        "Mr. Ben Reed (Northport—Southfield, CPC)": "Mr. Ben Reed",
        "The Assistant Deputy Speaker (Mrs. Cora Vale)": "Mrs. Cora Vale",
    }),
    "dail": ("{}: {}", ENGLISH, {
        "An Ceann Comhairle": "", "Deputy Ada Stone": "", "The Taoiseach": "",
        "Minister for Transport (Deputy Ben Reed)": "Deputy Ben Reed",
    }),
    "hearing": ("    {}. {}", ENGLISH, {
        "The Chairman": "", "Senator Stone": "", "Mr. Reed": "", "Ms. Vale": "", "Admiral Marsh": "",
        "Secretary Quill": "",
    }),
    "lisbon": ("{}: — {}", ENGLISH, {
        "O Sr. Presidente": "", "A Sr.ª Ada Pedra (PS)": "A Sr.ª Ada Pedra",
        "O Sr. Bento Junco (PSD)": "O Sr. Bento Junco",
        "O Sr. Ministro das Infraestruturas (Rui Vale)": "Rui Vale",
    }),
    "brasilia": ("{} - {}", ENGLISH, {
        "O SR. PRESIDENTE (Rui Vale. PP - AL)": "Rui Vale",
        "A SRA. ADA PEDRA (PT - RJ. Sem revisão da oradora.)": "A SRA. ADA PEDRA",
        "O SR. BENTO JUNCO (PL - SP)": "O SR. BENTO JUNCO",
    }),
    "ankara": ("{} – {}", ENGLISH, {
        "BAŞKAN": "", "ADA TAŞ (İzmir)": "ADA TAŞ", "BORA KAMIŞ (Van)": "BORA KAMIŞ",
        "ULAŞTIRMA BAKANI CEM VADİ": "",
    }),
    "storting": ("{}: {}", ENGLISH, {
        "Presidenten [10:00:05]": "Presidenten", "Ada Stein (H) [10:02:11]": "Ada Stein",
        "Statsråd Bo Siv [10:05:40]": "Statsråd Bo Siv", "Cato Dal (A) [10:09:00]": "Cato Dal",
    }),
    "duma": ("{} {}", RUSSIAN, {
        "Председательствующий.": "Председательствующий", "Камнев А. В.": "Камнев А. В.",
        "Долина Е. П., фракция «Порт».": "Долина Е. П.", "Тростин Б. Б.": "Тростин Б. Б.",
    }),
    "seoul": ("◯{}  {}", ["항구는 유월에 문을 엽니다.", "감사합니다."], {
        "의장 김돌": "", "이갈대 의원": "", "국토교통부장관 박골": "",
    }),
    "taipei": ("{}：{}", CHINESE, {"主席": "", "石委員大文": "", "葦委員小明": "", "谷部長中和": ""}),
    "council": ("{}:\n{}", HEBREW, {"דנה לוי": "", "אבי סלע": "", "רות קנה": ""}),
    "bold": ("<p><b>{}</b> {}</p>", ENGLISH, {"Chair": "", "Ada Stone": "", "Ben Reed": "", "Cy": ""}),
    "bold line": ("<p><strong>{}</strong></p><p>{}</p>", ENGLISH, {
        "The Convener": "", "Ada Stone (Northport) (Lab)": "Ada Stone", "Ben Reed": "", "Cy Marsh": "",
    }),
    "interview": ("{}\t{}", ENGLISH, {"INT": "", "ADA": "", "BEN": ""}),
}  # fmt: skip


def debate(style, seed):
    """Its text, and its speakers in turn. The last label is used only once."""
    layout, sentences, labels = STYLES[style]
    chance = random.Random(seed)
    chair, *members, once = labels
    order = [label for _ in range(10) for label in (chair, chance.choice(members))]
    order[11] = once
    between = "</p><p>" if layout[0] == "<" else "\n"
    turns = [
        layout.format(
            label, between.join([sentences[0], *chance.sample(sentences, 2), sentences[-1]])
        )
        for label in order
    ]
    return "\n".join(turns), [labels[label] or label for label in order]


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("seed", range(3))
def test_each_heading_opens_a_speech_and_nothing_else_does(turns, style, seed):
    text, speakers = debate(style, seed)
    found = turns(text, "a.html" if text[0] == "<" else "a.txt")
    assert [speaker for speaker, _ in found] == speakers


@pytest.mark.parametrize("style", ["nationalrat", "lok sabha", "canberra", "dail", "lisbon"])
@pytest.mark.parametrize("width", [44, 57, 72])
def test_a_heading_may_be_wrapped(turns, style, width):
    text, speakers = debate(style, width)
    wrapped = "\n".join(textwrap.fill(line, width) for line in text.splitlines())
    assert [speaker for speaker, _ in turns(wrapped)] == speakers


@pytest.mark.parametrize("seed", range(5))
def test_an_address_has_no_speakers(turns, seed):
    text = "\n\n".join(random.Random(seed).choices(ENGLISH, k=40))
    assert {speaker for speaker, _ in turns(text)} == {None}
