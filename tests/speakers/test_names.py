import pytest
from hypothesis import given
from hypothesis import strategies as st

from onrecord.errors import BadInput
from onrecord.speakers import people
from onrecord.speakers.table import read_corrections, write_people


@pytest.mark.parametrize(
    ("language", "person", "spellings"),
    [
        ("en", "Ann Lee", "Ann Lee|ANN LEE:|Lee, Ann|Dr. Ann Lee (Leeds) (Lab)|Ms Lee|A. Lee"),
        ("en", "Ann Lee", "Rt Hon. Ann Lee MP|Madam Deputy Speaker (Dame Ann Lee)|Ann Lee, SNP"),
        ("en", "Ann Lee", "The Minister for Health (Ann Lee)|Ann Lee, Minister of State"),
        ("en", "Ann Lee", "Prime Minister Ann Lee|Minister Lee|Chair Ann Lee"),
        ("hr", "Đuro Šarić", "Šarić, Đuro|DURO SARIC|Ministar financija Đuro Šarić|Đuro Šarić"),
        ("hr", "Ana Horvat", "Ministrica vanjskih poslova Ana Horvat|HORVAT, Ana"),
        ("fi", "Aino Ala-aho", "Toinen varapuhemies Aino Ala-aho|Aino Ala-aho /kesk"),
        ("fi", "Aino Mäki", "Sosiaali- ja terveysministeri Aino Mäki|Aino Mäki sd"),
        ("pl", "Jan Bąk", "Poseł Jan Bąk|Sekretarz Stanu w Ministerstwie Finansów Jan Bąk"),
        ("he", "דנה לוי", 'היו"ר דנה לוי|\u200fח״כ דנה לוי (העבודה)|שרת האוצר דנה לוי'),
        ("cs", "Jan Novák", "Jan Novák|Novak, Jan"),
        ("cs", "Mari Pan", "Mari Pan|PAN, MARI"),
        ("en", "Ann Lord", "Ann Lord|Lord, Ann"),
        ("en", "person.30084", "person.30084"),
    ],
)
def test_spellings_and_titles_are_one_person(language, person, spellings):
    assert set(people(spellings.split("|"), language).values()) == {person}


@pytest.mark.parametrize(
    ("language", "labels"),
    [
        ("en", "The Chair|CHAIRMAN|Mr Speaker|Madam Deputy Speaker|Hon. Members|An hon. Member"),
        ("en", "Unknown|SPEAKER_07|Speaker B|Unidentified woman|?||The Chair (in private)"),
        ("en", "The Prime Minister|The Secretary of State for Health|President of the Council"),
        ("en", "Finance Minister|The Foreign Secretary|Committee Chair|Male speaker"),
        ("hr", "PREDSJEDNIK|Predsjednica Vlade|Ministar financija|Glas iz klupe"),
        ("fi", "Puhemies|Ensimmäinen varapuhemies|Pääministeri"),
        ("pl", "Marszałek|Głos z sali|Prezes Rady Ministrów|Minister Spraw Zagranicznych"),
        ("he", 'היו"ר|קריאה|קריאות|שר האוצר'),
        ("ca", "La presidenta|El conseller de Salut"),
    ],
)
def test_roles_and_unknown_speakers_are_nobody(language, labels):
    assert {k: v for k, v in people(labels.split("|"), language).items() if v} == {}


@pytest.mark.parametrize(
    "spellings",
    [
        "Ivan Horvat|Ivana Horvat",
        "Mr Lee|Mrs Lee",
        "Mr Lee|Ms Ann Lee",
        "Ann Lee|Amy Lee|A. Lee",
        "Ann Lee|B. Lee",
        "Ann Lee|Ann",
        "person.1|person.2",
        "Tom Lee|Tom Lee Jr",
    ],
)
def test_namesakes_stay_apart(spellings):
    found = people(spellings.split("|"), "en")
    assert None not in found.values()
    assert len(set(found.values())) == len(found)


WORDS = ["Mr", "Ms", "Minister", "of", "Ann", "ann", "A.", "Lee", "LEE", ",", "(", ")", "-", "MP"]
LABELS = st.text(max_size=12) | st.lists(st.sampled_from(WORDS), max_size=5).map(" ".join)


@given(st.lists(LABELS, max_size=8), st.sampled_from(["en", "fi", "xx"]))
def test_any_labels_give_the_same_people_in_any_order(labels, language):
    found = people(labels, language)
    assert found == people(labels[::-1], language)
    assert set(found) == set(labels)
    assert "" not in found.values()


def test_corrections_survive_rewriting_and_guesses_are_not_frozen(tmp_path):
    table = tmp_path / "people.csv"
    labels = ["Ann Lee", "Ann Li", "The Chair", "Usher", "=1+1"]
    assert read_corrections(table) == {}
    write_people(table, people(labels, "en"), {})
    assert read_corrections(table) == {}
    text = table.read_text("utf-8-sig")
    assert "'=1+1,'=1+1" in text
    text = text.replace("Ann Li,Ann Li,", "Ann Li,Ann Lee,").replace("Usher,Usher,", "Usher,,")
    table.write_text(text.replace("Chair,,", "Chair,Bo Ek,").replace(",", ";"), "utf-16")

    corrections = read_corrections(table)
    found = people(labels, "en", corrections)
    assert [found[label] for label in labels] == ["Ann Lee", "Ann Lee", "Bo Ek", None, "=1+1"]
    write_people(table, {"Ann Li": "Ann Lee"}, corrections)
    assert read_corrections(table) == corrections


def test_contradictory_corrections_are_refused(tmp_path):
    table = tmp_path / "people.csv"
    table.write_text("spelling,person\nLee,Ann Lee\nLee,Bo Lee\n")
    with pytest.raises(BadInput, match="line 3"):
        read_corrections(table)
