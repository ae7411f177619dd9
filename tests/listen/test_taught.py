import numpy as np
import soundfile

from onrecord.data.sound import RATE, Audio, Sound
from onrecord.listen import taught
from onrecord.listen.runtime import Network
from onrecord.listen.whisper.mel import FULL_WINDOW
from onrecord.text import load_language


def test_each_stretch_is_heard_by_the_head_that_was_kept_from_it(tmp_path, monkeypatch):
    """Each head says one letter of its own, whatever the audio."""
    soundfile.write(tmp_path / "a.flac", np.zeros(4 * RATE, np.int16), RATE)
    sound = Sound(4 * RATE, np.array([[0, 4 * RATE]]), np.full(400, -20, np.int8))
    held_out = {"a": [(RATE, 2 * RATE, 2), (2 * RATE, 3 * RATE, 1)]}
    taught.Outcome(True, False, "", alphabet=("", " ", *"xyz"), held_out=held_out).save(tmp_path)
    by_head = np.tile(np.eye(5)[None, 2:, None], (1, 1, FULL_WINDOW, 1))
    monkeypatch.setattr(taught, "configuration", lambda _: {"num_mel_bins": 80})
    monkeypatch.setattr(taught, "_network", lambda *_: Network(lambda _: by_head, 1, 1))

    def heard(key):
        audio, listener = (
            Audio(tmp_path / "a.flac", sound, key),
            taught.TaughtListener(tmp_path, ""),
        )
        return listener.listen(audio, load_language("en"), None, lambda _: None).heard.words

    assert (heard("a"), heard("another")) == (("xzyx",), ("x",))
