import numpy as np

from onrecord.audio.fingerprint import STEP, envelope, locate
from onrecord.data.sound import LEVEL_HOP, Audio, Sound
from onrecord.listen.taught import Outcome
from onrecord.teach.excerpts import sample


def speech(seed, seconds=240):
    """Loudness that rises and falls as syllables do."""
    rng = np.random.default_rng(seed)
    return np.repeat(rng.normal(-30, 8, seconds * 20), rng.integers(4, 14, seconds * 20))[
        : seconds * 100
    ]


def audio(levels, key):
    length = len(levels) * LEVEL_HOP
    return Audio(None, Sound(length, np.array([[0, length]]), levels.astype(np.int8)), key)


def copy_of(levels):
    """Later, quieter and a little noisy, as another upload is."""
    noise = np.random.default_rng(9).normal(0, 1, len(levels))
    return np.concatenate([speech(7, 10)[:702], levels - 12 + noise])


def test_a_piece_is_found_in_a_copy_and_nowhere_else():
    piece = envelope(audio(speech(0), "a").sound)[1000:1300]
    ((start,),) = locate([piece], envelope(audio(copy_of(speech(0)), "b").sound))
    assert abs(start - 1000 * STEP - 702 * LEVEL_HOP) <= STEP
    assert list(locate([piece], envelope(audio(speech(1), "c").sound))) == [[]]


def test_a_second_upload_is_not_taught_from_twice():
    one, other = audio(speech(0), "a"), audio(speech(1), "c")
    twice = sample([one, audio(copy_of(speech(0)), "b")], 10**6, None)
    assert sum(map(len, twice)) <= 1.05 * sum(map(len, sample([one], 10**6, None)))
    assert {each.audio.key for each in sample([one, other], 10**6, None)} == {"a", "c"}


def test_a_converted_file_gets_the_head_that_never_trained_on_it():
    excerpt = sample([audio(speech(0), "a")], 3000, None)[0]
    outcome = Outcome(
        True, False, "", fingerprints=[(p.tobytes(), 3) for p in excerpt.fingerprints()]
    )
    found = list(outcome.folds_in(audio(speech(0), "other bytes")))
    assert {head for *_, head in found} == {3}
    assert sum(end - start for start, end, _ in found) > 0.95 * excerpt.span.length
