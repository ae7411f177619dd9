"""Make the demo's sitting and its record, in src/onrecord/sample.

    pip install piper-tts huggingface_hub av
    python tools/make_sample.py

Piper draws fresh noise on every run, so the words stay the same and the times move a little.
"""

from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from huggingface_hub import hf_hub_download
from piper import PiperVoice

SAMPLE = Path(__file__).parents[1] / "src" / "onrecord" / "sample"
RATE = 22_050  # samples a second, for all three voices
CHAIR, TREASURER, ENGINEER = "The Chair", "The Treasurer", "The Engineer"
VOICES = {
    CHAIR: "en/en_GB/cori/high/en_GB-cori-high",
    TREASURER: "en/en_US/john/medium/en_US-john-medium",
    ENGINEER: "en/en_US/ljspeech/medium/en_US-ljspeech-medium",
}


class Turn(NamedTuple):
    speaker: str
    lines: list[str | tuple[str, str]]  # a sentence, or a pair: as said, as printed


OPENING = [
    Turn(CHAIR, [
        "Good evening, and welcome to the town council of Nowhere.",
        ("We have two items tonight, and I hope to finish before dark.",
         "We have 2 items tonight, and I hope to finish before dark."),
    ]),
]  # fmt: skip
BRIDGE = [
    Turn(CHAIR, ["The first item is the old bridge over the river."]),
    Turn(ENGINEER, [
        ("The bridge was built in nineteen twelve, and it has never been painted.",
         "The bridge was built in 1912, and it has never been painted."),
        ("Frankly, the boards are in a really terrible state.", "The boards are in a poor state."),
        "We can replace them in the spring, when the water is low.",
        "Until then, heavy wagons should take the road past the mill.",
    ]),
    Turn(TREASURER, [
        ("The work will cost about forty five thousand dollars.",
         "The work will cost about $45,000."),
        ("That is twelve percent of everything we have saved.",
         "That is 12% of everything we have saved."),
        ("I think we can afford it, if nothing else falls down this year.",
         "I believe we can afford it, if nothing else falls down this year."),
    ]),
    Turn(CHAIR, [
        "I see no objection, so the repair is approved.",
        ("Could somebody please close the window at the back of the hall?", ""),
        ("The geese are making it very hard to hear.", ""),
    ]),
]  # fmt: skip
LIBRARY = [
    Turn(CHAIR, ["We turn now to the opening hours of the library."]),
    Turn(TREASURER, [
        ("More than three hundred people have signed a letter about this.",
         "More than 300 people have signed a letter about this."),
        "They would like the reading room to stay open on Saturday evenings.",
        "The only new expense would be light and heat.",
    ]),
    Turn(ENGINEER, [
        "The roof is sound, and the stove was cleaned last winter.",
        ("I would ask for a new lamp above the front steps, though.",
         "I would ask for a new lamp above the front steps."),
        "Several readers have walked straight into the hedge.",
    ]),
    Turn(TREASURER, [
        "A lamp is cheaper than a hedge, so I am happy to agree.",
        "I will bring the exact figures to our next meeting.",
    ]),
    Turn(ENGINEER, ["In that case my workshop can have it ready within a week."]),
    Turn(CHAIR, ["Then the library will stay open late, starting next month."]),
]  # fmt: skip
CLOSING = [
    Turn(TREASURER, [
        ("", "The following statement was handed in and taken as read."),
        ("", "The accounts of the cheese fair have been examined and found correct."),
    ]),
    Turn(CHAIR, [
        "That concludes our business for this evening.",
        "Thank you all for coming, and take care on the bridge.",
    ]),
]  # fmt: skip
AS_SAID = OPENING + BRIDGE + LIBRARY + CLOSING
AS_PRINTED = OPENING + LIBRARY + BRIDGE + CLOSING
SAID, PRINTED = 0, 1


def sentences(turn: Turn, side: int) -> list[str]:
    both = (line if isinstance(line, str) else line[side] for line in turn.lines)
    return [sentence for sentence in both if sentence]


def load_voice(name: str) -> PiperVoice:
    model, config = (
        hf_hub_download("rhasspy/piper-voices", name + end) for end in (".onnx", ".onnx.json")
    )
    return PiperVoice.load(model, config)


def speak() -> np.ndarray:
    voices = {speaker: load_voice(name) for speaker, name in VOICES.items()}
    random = np.random.default_rng(0)
    pieces = []
    for turn in AS_SAID:
        pieces.append(np.zeros(RATE // 2))
        for sentence in sentences(turn, SAID):
            chunks = voices[turn.speaker].synthesize(sentence)
            pieces += [chunk.audio_float_array / 2 for chunk in chunks]
            pieces.append(np.zeros(int(RATE * random.uniform(0.4, 0.7))))
    sound = np.concatenate(pieces)
    return (sound + random.normal(0, 3e-4, len(sound))).astype(np.float32)  # no room is silent


def write_opus(sound: np.ndarray, path: Path) -> None:
    frame = av.AudioFrame.from_ndarray(sound[None], format="flt", layout="mono")
    frame.sample_rate = RATE
    with av.open(path, "w") as container:
        stream = container.add_stream("libopus", rate=48_000, layout="mono", bit_rate=32_000)
        container.mux(stream.encode(frame) + stream.encode())


if __name__ == "__main__":
    write_opus(speak(), SAMPLE / "sitting.opus")
    paragraphs = (f"{turn.speaker}: {' '.join(sentences(turn, PRINTED))}\n" for turn in AS_PRINTED)
    (SAMPLE / "record.txt").write_text("\n".join(paragraphs), encoding="utf-8")
