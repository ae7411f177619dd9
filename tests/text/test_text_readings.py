import pytest

from onrecord.text import load_language

LIKELIEST = """
en | $12.5 trillion | twelve point five trillion dollars
en | $12.5 trillion dollar deficits | twelve point five trillion dollar deficits
en | £20 Pounds, €3m euros, 5% percent | twenty pounds three million euros five percent
en | $5, dollar for dollar | five dollars dollar for dollar
en | 5% per year | five percent per year
hr | 20 € eura | dvadeset eura
en | $45,000 or $1 | forty five thousand dollars or one dollar
en | £3.50 | three pounds and fifty pence
en | 4.9% in 1905 | four point nine percent in nineteen oh five
en | March 3, 2005 | march third two thousand five
en | the 21st, the 1980s | the twenty first the nineteen eighties
en | Mr. Lee at 10:30 a.m. | mister lee at ten thirty a m
en | the FBI and NASA | the f b i and nasa
en | THE END OF IT | the end of it
en | COVID-19 § 4 | covid nineteen section four
hr | 17. rujna 2019. godine | sedamnaestog rujna dvije tisuće devetnaeste godine
hr | u 2021. godini | u dvije tisuće dvadeset prvoj godini
hr | 1 500 000 € | milijun petsto tisuća eura
hr | 1945-1990 | tisuću devetsto četrdeset pet do tisuću devetsto devedeset
fi | VR:n | vee ärrän
hr | 4,9 % | četiri zarez devet posto
hr | 22 milijarde i 1.400 | dvadeset dvije milijarde i tisuću četiristo
hr | čl. 5. Zakona | članak peti zakona
hr | 70-ak iz HDZ-a | sedamdesetak iz ha de zea
sr | 2018. године, 200.000 | dve hiljade osamnaeste godine dvesta hiljada
sr | члан 170. став 1. Устава | član sto sedamdeset stav jedan ustava
pl | w 2019 r. | w dwa tysiące dziewiętnastym roku
pl | 3 maja 1997 r. | trzeciego maja tysiąc dziewięćset dziewięćdziesiątego siódmego roku
pl | od 49 osób | od czterdziestu dziewięciu osób
pl | m.in. 11 mld zł | między innymi jedenaście miliardów złotych
pl | w 2. poprawce | w drugiej poprawce
pl | 15-minutowy | piętnastominutowy
fi | 25:lle | kahdellekymmenelleviidelle
fi | 3 kunnassa 4,9 % | kolmessa kunnassa neljä pilkku yhdeksän prosenttia
fi | 23.4.2020 | kahdeskymmeneskolmas neljättä kaksituhattakaksikymmentä
he | ב-3 | בשלוש
he | לח"כ 5% | לחבר הכנסת חמישה אחוז
de | 21 und 4,9 | einundzwanzig und vier komma neun
ja | 2019年 | 二千十九 年
haw | 12 | 12
"""

OFFERED = """
en | 1,500 | fifteen hundred; a thousand five hundred; 1500; 1 500
en | 105 | one hundred and five; a hundred five; one oh five
en | 12% | twelve per cent; 12; 12 percent
en | $5m | five million dollars
en | 1914-18 | nineteen fourteen to eighteen
en | nineteen | 19
en | twenty-first | 21st
en | II | two; the second
en | EU | e u; european union; eu
hr | 2014. | dvije tisuće četrnaeste; dvije i četrnaeste; 2014
hr | 3. | treći; trećeg; treća; tri
hr | 2,5 | dva i pol; dva cijela pet; 2 5; 25
hr | 17.9.2019. | sedamnaestog rujna dvije tisuće devetnaeste
hr | RH | republike hrvatske; er ha; rh
hr | HANFA-e | hanfe
hr | npr. | na primjer; npr
hr | 17.266 | 17 tisuća 266; 17266; 17 266
hr | tisuća | 000
hr | četiri | 4
sr | XIX | devetnaestog; 19
sr | СНС | es en es; srpska napredna stranka; sns
pl | 80% | osiemdziesięciu procent
pl | 1/4 | jedną czwartą
pl | ZUS-ie | zusie
pl | 13 | trzynastu; trzynastego
fi | 12 §:n | kahdennentoista pykälän; pykälän kaksitoista
en | $5-million-dollar | five million dollar
en | $5 million-dollar | five million dollar
fi | EU:ssa | ee uussa; euroopan unionissa; eussa
he | ב-3 | בשלושה; בשלישי
he | ו-1,500 | ואלף חמש מאות
ca | 2 | dos; dues
"""


def rows(table):
    return [line.split(" | ") for line in table.strip().splitlines()]


@pytest.mark.parametrize(("code", "text", "spoken"), rows(LIKELIEST))
def test_likeliest_reading(scripted, code, text, spoken):
    assert " ".join(form[0] for form in scripted(code, text).forms) == spoken


@pytest.mark.parametrize(("code", "word", "readings"), rows(OFFERED))
def test_other_readings(scripted, code, word, readings):
    assert set(readings.split("; ")) <= set(scripted(code, word + " x").forms[0])


def test_a_plain_word_has_one_reading(scripted):
    assert scripted("pl", "W domu im ok a z nami").forms == [
        (word,) for word in ("w", "domu", "im", "ok", "a", "z", "nami")
    ]


@pytest.mark.parametrize("code", ["en", "fi", "he", "hr", "sr", "pl"])
def test_different_numbers_sound_different(code):
    numbers = [*range(130), *range(200, 3000, 97), *(7 * 11**n for n in range(3, 11))]
    spoken = [load_language(code).say(str(number))[0] for number in numbers]
    assert not any(character.isdigit() for reading in spoken for character in reading)
    assert len(set(spoken)) == len(numbers)
