import pytest

from onrecord.errors import BadInput
from onrecord.readers import read
from onrecord.readers.sheet import find_tables, read_recordings, read_speakers


@pytest.mark.parametrize(
    "content",
    [
        'speaker,text\nAda,"Yes, ""sir""."\nBen,No.\n',
        'Transcript\n\n Speaker ;TEXT;\n;;\nAda;"Yes, ""sir"".";\nBen;No.;\n',
        'sep=|\r\ntext|speaker\r\nYes, "sir".|Ada\r\ntext|speaker\r\nNo.|Ben',
        'speaker\ttext\nAda\tYes, "sir".\nBen\tNo.\n'.encode("utf-16"),
    ],
)
def test_speeches_in_a_sheet(turns, content):
    assert turns(content, "a.csv") == [("Ada", 'Yes, "sir".'), ("Ben", "No.")]


def test_quotes_in_a_bare_tsv_are_text(turns):
    content = 'speaker\ttext\nAda\t"Never" is a long time.\nBen\t"So they say\nCy\tYes.\n'
    assert [text for _, text in turns(content, "a.tsv")] == [
        '"Never" is a long time.',
        '"So they say',
        "Yes.",
    ]


def test_other_columns_are_carried(write):
    transcript = read(write("a.csv", "ID,Date,Party,Mood,Text\nu1,3.2.2020,Red,calm,Yes"))
    assert transcript.meta == {"date": "2020-02-03"}
    assert transcript.speeches[0].id == "u1"
    assert transcript.speeches[0].meta == {"date": "2020-02-03", "party": "Red", "Mood": "calm"}


@pytest.mark.parametrize(
    "days",
    [
        ("2024-02-01", "2024-02-13 10:00"),
        ("01/02/2024", "13/02/2024"),
        ("2/1/24", "2/13/24"),
        ("1. 2. 2024.", "13.2.2024"),
        ("1 Feb 2024", "February 13th 2024"),
        ("45323", "20240213"),
    ],
)
def test_dates_are_settled_by_their_column(write, days):
    path = write("recordings.csv", "File name,Date,Hall\na.mp3,{},East\nb,{},\n".format(*days))
    assert read_recordings(path) == {
        "a.mp3": {"date": "2024-02-01", "Hall": "East"},
        "b": {"date": "2024-02-13"},
    }


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("file,date\na,01/02/2024", "line 2: '01/02/2024' may be 2024-02-01 or 2024-01-02"),
        ("file,date\na,Tuesday", "line 2: 'Tuesday' is not a date"),
        ("file,title\na,Fish, chips", "line 2 has more cells"),
        ('file,title\na,"Fish\nb,Chips\n', "line 2 opens a quotation mark"),
        ("file,title\na,Fish\na,Chips", "line 3 gives 'a' a second title"),
        ("file,title\n,Fish", "line 2 names no recording"),
        ("tape,title\na,Fish", "no column named recording"),
    ],
)
def test_a_doubtful_table_is_refused(write, content, cause):
    with pytest.raises(BadInput, match=cause):
        read_recordings(write("recordings.csv", content))


def test_speakers(write):
    path = write("Speakers.TSV", "Name\tSex\tDialect\nAda  Stone\tF\tnorth\n")
    assert find_tables([path, write("a.csv", "")]) == ([], [path])
    assert read_speakers(path) == {"Ada Stone": {"gender": "F", "Dialect": "north"}}
