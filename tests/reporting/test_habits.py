from dataclasses import replace

from concordance.stored import stored

from onrecord.data.segment import Word
from onrecord.store.reader import StoredCorpus
from onrecord.web import write_report
from onrecord.web.reading import pieces


def word(text, written=None, verdict="spoken", score=0.9, kind=None):
    times = (1.0, 1.1) if text or kind else (None, None)
    return Word(text, text.lower() or "uh", None, None, *times, score, verdict, kind, written)


LABELS = {
    "And I’m sure, sure.": [
        word("And", "", "unrecorded"),
        word("I’m", "I", "changed"),
        word("", "am", "changed"),
        word("sure"),
        word("", "very", "unspoken"),
        word("sure", "", "unrecorded", kind="repetition"),
    ],
    "I'm here.": [
        word("I'm", "I", "changed"),
        word("", "am", "changed"),
        word("", None, "unrecorded", kind="hesitation"),
        word("here", "there", "changed", score=0.4),
    ],
    "I am very glad.": [word("I"), word("am"), word("very"), word("Glad", "glad")],
}


def restored(tmp_path, monkeypatch):
    cut = StoredCorpus._cut

    def relabel(*arguments, **options):
        for clip, (text, words) in zip(cut(*arguments, **options), LABELS.items(), strict=True):
            record = {"record_text": clip.text, "record_span": [clip.char_start, clip.char_end]}
            clip = replace(clip, text=text, words=tuple(words))
            differs = "glad" not in text
            yield (
                replace(clip, char_start=None, char_end=None, meta=clip.meta | record)
                if differs
                else clip
            )

    monkeypatch.setattr(StoredCorpus, "_cut", relabel)
    plan = "I am sure very. I am there. I am very glad."
    return stored(tmp_path / "corpus", {"monday": plan, "tuesday": plan})


def test_habits_are_counted_against_their_written_form(tmp_path, monkeypatch):
    report = restored(tmp_path, monkeypatch).report()
    assert [tuple(row.values()) for row in report["habits"]] == [
        ("i am", "i'm", None, 4, 6, 0.666667),
        ("", "and", None, 2, 22, 0.090909),
        ("", "sure", "repetition", 2, 22, 0.090909),
        ("", "uh", "hesitation", 2, 22, 0.090909),
        ("very", "", None, 2, 4, 0.5),
    ]
    assert report["total"]["restored"]["clips"] == 4
    assert report["total"]["words"]["kept"] == 22


def test_the_pages_show_restored_words_against_the_record(tmp_path, monkeypatch):
    corpus = restored(tmp_path, monkeypatch)
    page = write_report(corpus, tmp_path / "report.html").read_text("utf-8")
    assert "4 restored" in page and ">i am<" in page
    shown = "".join(text for text, _ in pieces(next(corpus.segments())))
    assert shown == "And I’m am sure, very sure."
