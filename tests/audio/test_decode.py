import socket
import tracemalloc

import av
import numpy as np
import pytest
import soundfile
from audio.media import decoded, sweep, write
from hypothesis import given, settings
from hypothesis import strategies as st

from onrecord.audio import demux
from onrecord.audio.clips import read_samples
from onrecord.audio.decode import decode, original_samples, probe
from onrecord.errors import BadInput


def lag(samples, reference):
    size = 2 * len(reference)
    products = np.fft.irfft(np.fft.rfft(samples, size) * np.fft.rfft(reference, size).conj())
    return (products.argmax() + size // 2) % size - size // 2


def rms(samples):
    return np.sqrt(np.mean(np.square(samples)))


@pytest.mark.parametrize("kind", ["wav", "flac", "mp3", "m4a", "opus", "webm"])
def test_an_encoder_delay_does_not_move_the_timeline(tmp_path, kind):
    source = write(tmp_path / f"a.{kind}", sweep(3, 48_000), 48_000)
    sound, samples = decoded(source)
    assert lag(samples, sweep(3, 16_000)) == 0
    assert 48_000 <= sound.length == soundfile.info(tmp_path / "copy.flac").frames < 48_400
    assert len(sound.levels) == -(-sound.length // 160)
    assert sound.damage == ()
    assert probe(source) == pytest.approx(3, abs=0.1)


def test_16_khz_mono_is_copied_bit_for_bit_and_sliced_exactly(tmp_path):
    whole = np.random.default_rng(0).integers(-32768, 32768, 100_001, np.int16)
    soundfile.write(tmp_path / "a.wav", whole, 16_000)
    seconds = []
    decode(tmp_path / "a.wav", tmp_path / "a.flac", progress=seconds.append)
    assert sum(seconds) == pytest.approx(len(whole) / 16_000)
    padded = np.pad(whole, 1000) / 32768

    @given(st.integers(-1000, 101_000), st.integers(-1000, 101_000))
    def slices(start, end):
        clip = read_samples(tmp_path / "a.flac", start, end)
        assert np.array_equal(clip, padded[start + 1000 : end + 1000])

    slices()


@pytest.mark.parametrize(
    "gains", [(1, 1), (1, -1), (1, 0), (0, 1), (0, 0, 1, 0, 0, 0), (1, -1, 1, -1, 1, -1, 1, -1)]
)
def test_opposed_and_dead_channels_cost_no_loudness(tmp_path, gains):
    _, samples = decoded(write(tmp_path / "a.wav", np.outer(sweep(2, 16_000), gains), 16_000))
    assert np.abs(samples - sweep(2, 16_000)).max() < 1e-3


def test_a_channel_that_turns_over_midway_is_followed_within_a_second(tmp_path):
    left = sweep(20, 16_000)
    right = left * np.where(np.arange(len(left)) < 150_000, 1, -1)
    _, samples = decoded(write(tmp_path / "a.wav", np.c_[left, right], 16_000))
    silent = [rms(part) < 0.1 for part in samples.reshape(-1, 1600)]
    assert sum(silent) <= 10


def test_a_speaker_on_each_channel_is_heard(tmp_path):
    tone, silence = sweep(5, 16_000), np.zeros(80_000)
    both = np.c_[np.r_[tone, silence], np.r_[silence, tone]]
    _, samples = decoded(write(tmp_path / "a.wav", both, 16_000))
    assert min(rms(part) for part in samples.reshape(-1, 1600)) > 0.1


@pytest.mark.parametrize("kind", ["ts", "mka"])
def test_a_gap_in_the_timestamps_is_closed_and_reported(tmp_path, kind):
    source = write(tmp_path / f"a.{kind}", np.outer(sweep(6, 48_000), [1, -1]), 48_000, gap=5)
    sound, samples = decoded(source)
    assert sound.length == pytest.approx(96_000, abs=400)
    assert sound.damage == (
        "The timestamps skip 5.0 s at 0:00:03. Times count only the audio that is there.",
    )
    original = np.concatenate(list(original_samples(source, 48_000)))
    assert len(original) == 3 * sound.length
    assert rms(original[::3] - samples) < 0.01
    assert [sound.clock.played(at) for at in (1, 4)] == pytest.approx([1, 9], abs=0.01)


def test_joined_mp3s_of_different_kinds_keep_their_full_length(tmp_path):
    first = write(tmp_path / "a.mp3", sweep(3, 44_100), 44_100).read_bytes()
    second = write(tmp_path / "a.mp3", np.outer(sweep(4, 48_000), [1, 1]), 48_000).read_bytes()
    (tmp_path / "a.mp3").write_bytes(first + second)
    sound, samples = decoded(tmp_path / "a.mp3")
    assert sound.length / 16_000 == pytest.approx(7, abs=0.15)
    assert abs(lag(samples[-64_000:], sweep(4, 16_000))) < 1000
    assert sound.damage == ()


@pytest.mark.parametrize(("rate", "seconds", "said"), [(16_000, 5, "all read"), (8000, 2, "not")])
def test_joined_wavs_are_read_on_only_if_they_are_alike(tmp_path, rate, seconds, said):
    first = write(tmp_path / "a.wav", sweep(2, 16_000), 16_000).read_bytes()
    second = write(tmp_path / "a.wav", sweep(3, rate), rate).read_bytes()
    (tmp_path / "a.wav").write_bytes(first + second)
    sound, _ = decoded(tmp_path / "a.wav")
    assert sound.length / 16_000 == pytest.approx(seconds, abs=0.01)
    assert said in sound.damage[0]


@pytest.mark.parametrize("declared", [0, 1000, 2**32 - 1])
def test_a_wav_header_with_the_wrong_length_loses_nothing(tmp_path, declared):
    data = bytearray(write(tmp_path / "a.wav", sweep(2, 16_000), 16_000).read_bytes())
    at = data.index(b"data") + 4
    data[at : at + 4] = declared.to_bytes(4, "little")
    (tmp_path / "a.wav").write_bytes(data)
    assert decoded(tmp_path / "a.wav")[0].length == 32_000


def test_a_long_tag_after_a_wav_is_not_audio(tmp_path):
    source = write(tmp_path / "a.wav", sweep(1, 16_000), 16_000)
    source.write_bytes(source.read_bytes() + b"iXML" + (9000).to_bytes(4, "little") + b"x" * 9000)
    sound, _ = decoded(source)
    assert (sound.length, sound.damage) == (16_000, ())


@pytest.mark.parametrize("kind", ["wav", "flac", "mp3", "m4a", "webm"])
def test_a_title_in_a_legacy_encoding_does_not_stop_decoding(tmp_path, kind):
    source = write(tmp_path / f"a.{kind}", sweep(1, 48_000), 48_000, title="Taysistunto")
    assert b"Taysistunto" in source.read_bytes()
    source.write_bytes(source.read_bytes().replace(b"Taysistunto", "Täysistunto".encode("cp1252")))
    assert decoded(source)[0].length == pytest.approx(16_000, abs=400)


@pytest.mark.parametrize("kind", ["flac", "mp3", "m4a", "aac", "opus", "ts"])
def test_decoding_goes_on_after_rubbish(tmp_path, kind):
    source = write(tmp_path / f"a.{kind}", sweep(8, 48_000), 48_000)
    data = bytearray(source.read_bytes())
    data[len(data) // 2 : len(data) // 2 + 3000] = np.random.default_rng(0).bytes(3000)
    source.write_bytes(data)
    sound, samples = decoded(source)
    assert sound.damage
    assert sound.length > 5.9 * 16_000
    assert abs(lag(samples[-16_000:], sweep(8, 16_000)[-16_000:])) < 600


@pytest.mark.parametrize("kind", ["wav", "flac", "mp3", "m4a", "opus", "webm"])
def test_a_download_cut_short_is_decoded_and_reported(tmp_path, kind):
    options = {"movflags": "faststart"} if kind == "m4a" else None
    source = write(tmp_path / f"a.{kind}", sweep(6, 48_000), 48_000, options=options)
    source.write_bytes(source.read_bytes()[: source.stat().st_size // 2])
    sound, _ = decoded(source)
    assert sound.length / 16_000 == pytest.approx(3, abs=1.1)
    assert "cut short" in sound.damage[-1] or "incomplete" in sound.damage[-1]


@pytest.mark.parametrize("kind", ["wav", "flac", "mp3", "m4a", "opus", "ts", "mka"])
def test_any_corruption_gives_a_sound_or_a_clear_error(tmp_path, kind):
    source = write(tmp_path / f"a.{kind}", sweep(0.5, 48_000), 48_000)
    clean = source.read_bytes()

    @settings(max_examples=12)
    @given(st.integers(0, 600), st.binary(min_size=1, max_size=8), st.integers(1, len(clean)))
    def corrupt(at, rubbish, size):
        source.write_bytes((clean[:at] + rubbish + clean[at + len(rubbish) :])[:size])
        try:
            sound, samples = decoded(source)
        except BadInput as error:
            assert error.path == source
        else:
            assert sound.length == len(samples) > 0

    corrupt()


def test_samples_that_are_not_numbers_become_silence(tmp_path):
    samples = sweep(1, 16_000)
    samples[[100, 200]] = np.nan, np.inf
    soundfile.write(tmp_path / "a.wav", samples, 16_000, "FLOAT")
    _, copy = decoded(tmp_path / "a.wav")
    assert np.allclose(copy, np.nan_to_num(samples, posinf=0), atol=1e-4)


def video(path, with_audio):
    with av.open(str(path), "w") as container:
        picture = container.add_stream("mpeg4", 5, width=32, height=32)
        if with_audio:
            audio = container.add_stream("aac", 16_000, layout="mono")
            frame = av.AudioFrame.from_ndarray(sweep(2, 16_000).astype("f4")[None], "flt", "mono")
            frame.sample_rate, frame.pts = 16_000, 0
            container.mux([*audio.encode(frame), *audio.encode(None)])
        container.mux([*picture.encode(av.VideoFrame(32, 32)), *picture.encode(None)])
    return path


def test_a_video_gives_its_audio(tmp_path):
    _, samples = decoded(video(tmp_path / "ä: 100%d.mp4", with_audio=True))
    assert lag(samples, sweep(2, 16_000)) == 0


def test_what_is_not_audio_is_refused_with_its_cause(tmp_path):
    (tmp_path / "empty.mp3").touch()
    (tmp_path / "page.mp3").write_text("<html>Not found</html>")
    soundfile.write(tmp_path / "header.wav", np.zeros(0), 16_000)
    video(tmp_path / "mute.mp4", with_audio=False)
    causes = {
        "empty.mp3": "is empty",
        "page.mp3": "not audio",
        "header.wav": "no audio that can",
        "mute.mp4": "no audio stream",
        "absent.wav": "No such file",
    }
    for name, cause in causes.items():
        with pytest.raises(BadInput, match=f"{name}: .*{cause}"):
            decoded(tmp_path / name)
        assert probe(tmp_path / name) is None


def test_a_recording_over_the_limit_is_refused_before_it_is_decoded(tmp_path, monkeypatch):
    monkeypatch.setattr(demux, "MAX_HOURS", 5 / 3600)
    done = []
    with pytest.raises(BadInput, match="longer than the limit"):
        decode(
            write(tmp_path / "a.flac", sweep(9, 8000), 8000), tmp_path / "b", progress=done.append
        )
    assert done == []


@pytest.mark.parametrize("suffix", ["m3u8", "ffconcat", "mp3"])
def test_a_playlist_opens_neither_files_nor_connections(tmp_path, monkeypatch, suffix):
    monkeypatch.chdir(tmp_path)
    other = write(tmp_path / "other.ts", sweep(2, 48_000), 48_000)
    hls = "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\n{}\n#EXT-X-ENDLIST\n"
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        address = f"http://127.0.0.1:{server.getsockname()[1]}/a.ts"
        for text in hls.format(other), hls.format(address), "ffconcat version 1.0\nfile other.ts\n":
            (tmp_path / f"list.{suffix}").write_text(text)
            with pytest.raises(BadInput):
                decoded(tmp_path / f"list.{suffix}")
        with pytest.raises(BlockingIOError):
            server.accept()


def test_memory_does_not_grow_with_length(tmp_path):
    peaks = []
    for minutes in 12, 24:
        soundfile.write(tmp_path / "a.wav", np.zeros(minutes * 60 * 16_000, np.int16), 16_000)
        tracemalloc.start()
        decode(tmp_path / "a.wav", tmp_path / "a.flac")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] - peaks[0] < 2**20
