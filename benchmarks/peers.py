"""Other tools, run by the benchmarks in an environment of their own. Prints a line of JSON.

    python -m venv peers && peers/bin/pip install 'av<19' faster-whisper stable-ts easyaligner

They need the ffmpeg program. Each is timed after its model has loaded.
"""

import json
import os
import sys
import tempfile
import time
from pathlib import Path

THREADS = os.cpu_count()


def converted(name):
    """Converted once, which takes Transformers, and kept in the environment."""
    if not (folder := Path(sys.prefix, "models", name)).is_dir():
        from ctranslate2.converters import TransformersConverter

        files = ["tokenizer.json", "preprocessor_config.json"]
        TransformersConverter(name, copy_files=files).convert(str(folder), quantization="int8")
    return str(folder)


def faster_whisper(size, language, *tapes):
    from faster_whisper import BatchedInferencePipeline, WhisperModel

    model = WhisperModel(
        converted(f"openai/whisper-{size}"), "cpu", compute_type="int8", cpu_threads=THREADS
    )
    batched = BatchedInferencePipeline(model)
    yield
    for tape in tapes:
        list(batched.transcribe(tape, language=language, beam_size=1, batch_size=8)[0])
    yield []


def stable_ts(text, audio):
    import stable_whisper

    options = {"device": "cpu", "compute_type": "int8", "cpu_threads": THREADS}
    model = stable_whisper.load_faster_whisper(converted("openai/whisper-tiny"), **options)
    yield
    found = model.align(audio, text, language="en", verbose=None)
    yield [(word.word, word.start, word.end) for word in found.all_words()]


def easyaligner(text, audio):
    from easyaligner.data.datamodel import SpeechSegment
    from easyaligner.pipelines import pipeline
    from easyaligner.vad.silero import load_vad_model
    from transformers import AutoModelForCTC, Wav2Vec2Processor

    name = "facebook/wav2vec2-base-960h"
    models = (
        load_vad_model(),
        AutoModelForCTC.from_pretrained(name),
        Wav2Vec2Processor.from_pretrained(name),
    )
    speech = SpeechSegment(
        speech_id=0, text=text, text_spans=[(0, len(text))], start=None, end=None
    )
    yield
    where = [Path(audio).name], str(Path(audio).parent)
    pipeline(*models, *where, speeches=[[speech]], device="cpu", num_workers_features=1)
    (found,) = json.loads(next(Path("output/alignments").rglob("*.json")).read_text())["speeches"]
    yield [(w["text"], w["start"], w["end"]) for part in found["alignments"] for w in part["words"]]


PEERS = {"faster-whisper": faster_whisper, "stable-ts": stable_ts, "easyaligner": easyaligner}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        steps = PEERS[sys.argv[1]](*sys.argv[2:])
        next(steps)
        start = time.perf_counter()
        words = next(steps)
        print(json.dumps({"seconds": time.perf_counter() - start, "words": words}))
