import fakes

from onrecord.exports.tiers import letters


def test_clips_are_spelled_as_the_language_does_and_keep_their_letters(tmp_path):
    text = "We're sure that the members' well-known plan is ready."
    turns = [*fakes.speeches(), {"speaker": "Chair", "text": text}]
    fakes.sitting(tmp_path / "in", "monday", turns, audio=False)
    corpus = fakes.build(tmp_path / "in", tmp_path / "corpus")
    clip = next(each for each in corpus.segments(all=True) if each.text == text)
    assert clip.spoken == "we're sure that the members' well-known plan is ready"
    assert [word.spoken for word in clip.words] == clip.spoken.split()
    placed = corpus.alignment("monday").letters
    assert [letter for *_, letter in letters(clip.words[0], placed)] == list("were")
