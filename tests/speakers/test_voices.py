import subprocess
import sys
from collections import Counter
from dataclasses import replace
from importlib.resources import files as package

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from speakers.sittings import Say, rounds, seeded, sitting

from onrecord.audio.clips import read_samples
from onrecord.audio.decode import decode
from onrecord.data.alignment import EXTRA
from onrecord.data.voices import MissedHeading, NameCheck, Voices
from onrecord.speakers import VoiceModel, attribute, extract_mfcc, learn_voices
from onrecord.speakers import model as model_module
from onrecord.system import files

MEMBERS = ["Ann", "Bo", "Cy", "Di", "Ed", "Flo", "Gus", "Hal"]


@pytest.fixture(scope="module")
def model():
    return learn_voices([sitting(rounds(MEMBERS, 4)).example])


def heard(says, model=None, **options):
    """The voices of a sitting, and the labels of each of its Says."""
    day = sitting(says, "tuesday", **options)
    voices = attribute(*day.example, model or learn_voices([day.example]), recording="tue")
    return voices, day.labels(voices)


def doubts(voices):
    return {check.speech: check.likelier for check in voices.checks if not check.matches}


def test_a_misnamed_speech_is_doubted_though_the_model_learned_from_it():
    says = [Say("Ann", 200, name="Bo"), *rounds(MEMBERS)]
    voices, labels = heard(says)
    assert doubts(voices) == {0: "Ann"}
    assert len(voices.checks) == len(says)
    assert labels == [{say.voice} for say in says]


def test_a_speech_never_vouches_for_itself():
    voices, labels = heard([Say("Zed"), *rounds(MEMBERS)])
    assert 0 not in {check.speech for check in voices.checks}
    assert labels[0] == {"Zed"}


def test_a_stranger_under_a_known_name_is_doubted_and_stays_anonymous():
    voices, labels = heard([Say("Zed", name="Ann"), *rounds(MEMBERS)])
    assert doubts(voices) == {0: None}
    assert labels[0] == {"tue-voice-1"}
    assert not voices.turns[0].named


def test_three_words_of_the_chair_and_a_heckle_are_not_the_member(model):
    says = [
        *rounds(MEMBERS, 1),
        Say("Ann", 3, recorded=False),
        Say("Bo"),
        Say("Zed", 6, recorded=False),
        Say("Bo", continues="speech"),
        Say("Yan", 6, recorded=False),
        Say("Bo", continues="speech"),
    ]
    chair, member, first, again, second, last = heard(says, model)[1][-6:]
    assert chair == {"Ann"}
    assert member == again == last == {"Bo"}
    assert first | second == {"tue-voice-1", "tue-voice-2"}


def test_words_that_the_record_dropped_are_no_change_of_voice(model):
    says = [Say("Ann")]
    for words in 1, 2, 1, 4, 2:
        says += [Say("Ann", words, recorded=False), Say("Ann", 8, continues="sentence")]
    voices, _ = heard([*says, *rounds(MEMBERS[1:], 1)], model)
    assert [turn.voice for turn in voices.turns] == MEMBERS


def test_a_long_and_clear_change_of_voice_is_found_inside_a_sentence(model):
    says = [*rounds(MEMBERS, 1), Say("Ann", 120), Say("Ed", 40, continues="sentence")]
    voices, _ = heard(says, model)
    assert [turn.voice for turn in voices.turns[-2:]] == ["Ann", "Ed"]
    assert abs(voices.turns[-1].start - sitting(says).spans[-1][0]) < 32_000


def test_a_role_is_whoever_holds_it(model):
    chairs = [Say(voice, name=None) for voice in ("Ann", "Zed", "Yan", "Zed")]
    voices, labels = heard([*chairs, *rounds(MEMBERS[1:], 1)], model)
    assert labels[:4] == [{"Ann"}, {"tue-voice-1"}, {"tue-voice-2"}, {"tue-voice-1"}]
    assert min(check.speech for check in voices.checks) == 4


def roles_of(says):
    return {("tuesday", n): "the chair" for n, say in enumerate(says) if say.name is None}


def chaired(chairs, model):
    """The verdict on each speech of the chair, with a member's after each."""
    says = [say for n, c in enumerate(chairs) for say in (Say(c, name=None), Say(MEMBERS[n % 4]))]
    voices = attribute(*sitting(says, "tuesday").example, model, roles=roles_of(says))
    verdicts = {check.speech: check.matches for check in voices.checks}
    return [verdicts.get(2 * n) for n in range(len(chairs))]


def test_another_voice_under_a_role_is_doubted(model):
    assert chaired(["Zed"] * 4 + ["Hal"] + ["Zed"] * 4, model) == [True] * 4 + [False] + [True] * 4


def test_a_role_may_change_hands(model):
    assert chaired(["Zed"] * 4 + ["Yan"] * 4 + ["Zed"] * 4, model) == [True] * 12


def test_a_role_that_many_share_is_not_judged(model):
    assert False not in chaired(["Zed", "Yan", "Xi", "Wu", "Val", "Una", "Zed"], model)


@pytest.mark.parametrize("name", ["", None])
def test_unspoken_words_and_then_another_voice_are_a_missed_heading(model, name):
    after = {"continues": "speech", "unspoken": True}
    says = [Say("Ann", name=name), Say("Bo", 80, **after), Say("Bo", **after), Say("Ann", **after)]
    says += rounds(MEMBERS, 1)
    voices, labels = heard(says, model)
    spans = sitting(says).spans
    assert voices.missed == (MissedHeading("tuesday", 0, spans[1][0], spans[2][1]),)
    assert labels[:4] == [{"Ann"}, {"Bo"}, {"Bo"}, {"Ann"}]
    assert not doubts(voices)


def test_unspoken_words_in_one_voice_are_no_heading(model):
    says = [Say("Ann"), Say("Ann", continues="speech", unspoken=True), *rounds(MEMBERS, 1)]
    assert not heard(says, model)[0].missed


def test_people_first_seen_after_learning_are_checked(model):
    says = [Say("Zed", name="Yan"), *rounds(["Zed", "Yan", "Xi", "Wu"])]
    assert doubts(heard(says, model)[0]) == {0: "Zed"}


def test_a_new_room_does_not_change_who_people_are(model):
    voices, _ = heard([Say("Ann", name="Bo"), *rounds(MEMBERS[2:], 1)], model, room=5)
    assert doubts(voices) == {0: "Ann"}
    assert len(voices.checks) == 7


def test_a_corrected_name_needs_no_new_model(model):
    day = sitting([Say("Ann", name="Anne"), *rounds(MEMBERS[1:], 1)], "tuesday")
    renamed = {
        key: "Anne" for key, n in zip(model.speeches, model.names, strict=True) if n == "Ann"
    }
    voices = attribute(day.mfcc, day.alignment, day.names | renamed, model)
    assert voices.checks[0] == NameCheck("tuesday", 0, True)


def test_names_that_mean_nothing_are_neither_checked_nor_used():
    says = [
        replace(say, name=str(seeded(f"{i}").choice(MEMBERS)))
        for i, say in enumerate(rounds(MEMBERS, 4))
    ]
    voices, labels = heard(says)
    assert voices.checks == ()
    assert labels == [{f"tue-voice-{n + 1}"} for n in range(8)] * 4


def test_a_recording_without_a_record_is_diarized():
    _, labels = heard([replace(say, recorded=False) for say in rounds(MEMBERS[:4], 4, 60)])
    assert set.union(*labels) == {f"tue-voice-{n + 1}" for n in range(4)}
    assert all(f"tue-voice-{i % 4 + 1}" in each for i, each in enumerate(labels))


def test_a_lone_speaker_is_one_voice():
    voices, _ = heard(rounds(["Ann"], 12))
    assert doubts(voices) == {}
    assert [turn.voice for turn in voices.turns] == ["Ann"]


def test_too_little_speech_follows_the_record():
    says = [Say("Ann", 5), Say("Bo", 5, name=None), Say("Cy", 5, recorded=False), Say("Di", 5)]
    voices, labels = heard(says)
    assert voices.checks == ()
    assert labels == [{"Ann"}, {"tue-voice-1"}, {"tue-voice-2"}, {"Di"}]
    assert heard([])[0] == Voices()


def test_fifty_voices_keep_their_identities_the_next_day(monkeypatch):
    monkeypatch.setattr(model_module, "SPEECHES", 50)
    everyone = [f"Member {n}" for n in range(75)]
    monday = sitting(rounds(everyone[:50], 2, 360))
    assert monday.spans[-1][1] > 3.8 * 3600 * 16_000
    model = learn_voices([monday.example])
    assert len(files.pack(model)) < 2e6
    assert monday.labels(attribute(*monday.example, model)) == [{n} for n in everyone[:50]] * 2
    assert sorted(model.names) == sorted(everyone[:50])

    says = [Say(voice, 60, recorded=voice not in everyone[:50]) for voice in everyone[25:]]
    labels = heard(says[::2] + says[1::2], model)[1]
    known = [say.voice in each for say, each in zip(says[::2] + says[1::2], labels, strict=True)]
    assert sum(known) >= 48


def test_a_model_is_repeatable_and_survives_storage(model, tmp_path):
    assert files.pack(learn_voices([sitting(rounds(MEMBERS, 4)).example])) == files.pack(model)
    files.save(tmp_path / "model", model)
    voices, _ = heard(rounds(MEMBERS, 1), files.load(tmp_path / "model", VoiceModel))
    files.save(tmp_path / "voices", voices)
    assert files.load(tmp_path / "voices", Voices) == heard(rounds(MEMBERS, 1), model)[0]


SAYS = st.builds(
    Say,
    st.sampled_from(["Ann", "Bo", "Zed"]),
    st.integers(1, 50),
    st.sampled_from(["", "Ann", None]),
    st.booleans(),
)


@pytest.mark.filterwarnings("error")
@given(st.lists(SAYS, max_size=8), st.booleans(), st.sampled_from([0, 0.5, 1]))
def test_turns_are_in_order_and_cover_every_word(model, says, relearn, audible):
    day = sitting(says, "tuesday")
    frames = slice(round(audible * len(day.mfcc.times)))
    day.mfcc = type(day.mfcc)(day.mfcc.times[frames], day.mfcc.cepstra[frames])
    voices = attribute(*day.example, learn_voices([day.example]) if relearn else model)
    edges = [edge for turn in voices.turns for edge in (turn.start, turn.end)]
    assert edges == sorted(edges)
    assert (np.searchsorted(edges, day.alignment.heard.starts, "right") % 2 == 1).all()


def test_the_three_voices_of_the_demo_are_told_apart_at_any_gain(tmp_path):
    sound = decode(package("onrecord") / "sample/sitting.opus", tmp_path / "a.flac")
    mfcc = extract_mfcc(tmp_path / "a.flac", sound)
    samples = read_samples(tmp_path / "a.flac", 0, sound.length)
    soundfile.write(tmp_path / "b.flac", samples / 4, 16_000)
    quiet = extract_mfcc(tmp_path / "b.flac", sound)
    assert np.abs(quiet.cepstra.mean(axis=0) - mfcc.cepstra.mean(axis=0)).max() < 1

    audible = np.convolve(sound.levels > -50, np.ones(9), "same") > 0
    words = np.flatnonzero(np.diff(audible, prepend=False, append=False)).reshape(-1, 2) * 160
    extras = np.array([(*word, 0, False) for word in words], EXTRA)
    example = mfcc, replace(sitting([]).alignment, extras=extras), {}
    voices = attribute(*example, learn_voices([example]))
    seconds = Counter()
    for turn in voices.turns:
        seconds[turn.voice] += (turn.end - turn.start) / 16_000
    main = [each for _, each in seconds.most_common(3)]
    assert sum(main) > 0.9 * seconds.total()
    assert min(main) > 20


def test_no_heavy_library_is_imported():
    code = "import sys, onrecord.speakers; sys.exit(bool({'torch', 'scipy'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_speeches_of_a_talkative_chair_under_a_rare_name_do_not_vouch_for_each_other():
    says = [Say("Ann", name="Bo"), Say("Ann", name="Bo"), Say("Bo"), Say("Ed", name="Zed")]
    voices, _ = heard([*says, *rounds(["Ann"], 24), *rounds(MEMBERS[2:])])
    assert doubts(voices) == {0: "Ann", 1: "Ann", 3: "Ed"}


def test_one_voice_under_many_names_confirms_few_and_doubts_none():
    voices, _ = heard([Say("Zed", name=name) for name in "PQRS" * 2])
    assert len(voices.checks) <= 2
    assert doubts(voices) == {}
