"""Do purer clips make a better model? Fine-tune whisper-tiny on three exports of one recording.

Each is trained for the same number of steps by examples/finetune_whisper.py, by default with the
encoder frozen, and scored on all that was really said in the other recording. The two CER filters
get the record's own text, from a corpus built with `restore = false`.
"""

import argparse
import copy
import gzip
import json
import random
import re
import shutil
import sys
import tempfile
import time
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from statistics import mean

import torch
from common import BENCH, bench_set, build, table
from rapidfuzz.distance import Levenshtein

from onrecord import Corpus
from onrecord.audio.clips import read_samples
from onrecord.exports.destination import read_receipt
from onrecord.system.workers import cores

sys.path.append(str(Path(__file__).parents[1] / "examples"))
import finetune_whisper as example

SET, MODEL = "standard-hr", "openai/whisper-tiny"
RIVALS = {
    "CER <= 0.10": {"min_score": 0, "max_cer": 0.1, "cer_over": "reference"},  # ParlaSpeech's
    "CER <= 0.30": {"min_score": 0, "max_cer": 0.3, "cer_over": "longer"},  # Eduskunta's
}
TEST_WINDOW = 15, 28  # seconds; it ends at the longest pause between the two
MOST_TOKENS = 224
LOOP = 4  # times that the same tokens may follow one another before decoding stops
BATCH = 16


def words(text: str) -> list[str]:
    return re.findall(r"\w+", re.sub(r"['’]", "", unicodedata.normalize("NFC", text).casefold()))


def test_windows(corpus: Corpus, recording: str) -> Iterator[dict]:
    said = json.loads(gzip.decompress((BENCH / SET / "truth.json.gz").read_bytes()))["said"]
    rest = sorted(said[recording], key=lambda word: word[1])
    while rest:
        start = rest[0][1]
        fitting = sum(word[2] - start <= TEST_WINDOW[1] for word in rest) or 1
        places = [at for at in range(1, fitting) if rest[at][1] - start >= TEST_WINDOW[0]]
        if fitting < len(rest):
            fitting = max([*places, fitting], key=lambda at: rest[at][1] - rest[at - 1][2])
        own, rest = rest[:fitting], rest[fitting:]
        span = round((start - 0.1) * example.RATE), round((own[-1][2] + 0.1) * example.RATE)
        audio = read_samples(corpus.audio(recording), *span)
        yield {"audio": audio, "text": " ".join(word[0] for word in own)}


def without_loop(ids: list[int]) -> list[int] | None:
    """The tokens with a final loop cut to one turn, if they end in one."""
    for size in range(1, len(ids) // LOOP + 1):
        if ids[-1] == ids[-1 - size] and ids[-size * LOOP :] == ids[-size:] * LOOP:
            return ids[: -size * (LOOP - 1)]
    return None


@torch.inference_mode()
def transcribe(model, tokenizer, rows: list[dict], language: str) -> list[str]:
    """Greedy decoding, without timestamps or a prompt."""
    task = f"<|startoftranscript|><|{language}|><|transcribe|><|notimestamps|>"
    ids = torch.tensor([tokenizer.encode(task, add_special_tokens=False)] * len(rows))
    states, end = torch.stack([row["states"] for row in rows]), tokenizer.eos_token_id
    ids, states, cache = ids.to(model.device), states.to(model.dtype), None
    texts, running = [[] for _ in rows], set(range(len(rows)))
    for _ in range(MOST_TOKENS):
        out = model.model.decoder(ids, encoder_hidden_states=states, cache=cache)
        ids = model.proj_out(out[0][:, -1:])[..., : end + 1].argmax(-1)
        cache = out.cache
        for at, token in [(at, int(ids[at])) for at in running]:
            texts[at].append(token)
            if (cut := without_loop(texts[at])) or token == end:
                texts[at] = cut or texts[at]
                running.remove(at)
        if not running:
            break
    return [tokenizer.decode(text, skip_special_tokens=True) for text in texts]


def errors(model, tokenizer, test: list[dict], language: str, bf16: bool) -> dict[str, float]:
    model = copy.deepcopy(model).to(torch.bfloat16 if bf16 else torch.float32).eval()
    batches = (test[at : at + BATCH] for at in range(0, len(test), BATCH))
    heard = [text for rows in batches for text in transcribe(model, tokenizer, rows, language)]
    pairs = [(words(row["text"]), words(text)) for row, text in zip(test, heard, strict=True)]
    letters = [(" ".join(said), " ".join(text)) for said, text in pairs]
    return {
        name: sum(Levenshtein.distance(*pair) for pair in own) / sum(len(said) for said, _ in own)
        for name, own in (("WER", pairs), ("CER", letters))
    }


def unrestored(corpus: Corpus, folder: Path) -> Corpus:
    """The corpus as the record has it. A copy is built again, which does not listen again."""
    if not any("record_text" in clip.meta for clip in corpus.segments(all=True)):
        return corpus
    inputs, language = bench_set(SET)
    build(inputs, shutil.copytree(corpus.path, folder), language, "--set", "restore=false")
    return Corpus(folder)


def run(args: argparse.Namespace, scratch: Path) -> None:
    inputs, language = bench_set(SET)
    if not args.corpus:
        build(inputs, scratch / "corpus", language)
    corpus, bf16 = Corpus(args.corpus or scratch / "corpus"), not args.float32
    taught, held_out = sorted(corpus.recordings, reverse=args.swap)
    exports = {f"--min-score {least}": (corpus, {"min_score": least}) for least in args.min_score}
    if not exports:
        plain = (
            Corpus(args.unrestored) if args.unrestored else unrestored(corpus, scratch / "plain")
        )
        exports = {"defaults": (corpus, {})} | {name: (plain, f) for name, f in RIVALS.items()}

    base, processor = example.load(MODEL)
    spoken = list(test_windows(corpus, held_out))[: args.test_windows]
    spoken.sort(key=lambda row: len(row["text"]))  # so that a batch ends together
    test = example.with_states(base, processor, spoken, bf16)
    rows = [{"export": "untuned", **errors(base, processor.tokenizer, test, language, bf16)}]
    print(f"Training on {taught}; scoring {len(test)} windows of {held_out}.", rows[0], flush=True)
    for number, (name, (source, filters)) in enumerate(exports.items()):
        options = {"where": {"recording": taught}, "filters": filters, "workers": 0}
        data = source.export("whisper-training", scratch / f"export-{number}", **options)
        packs = example.packed(example.windows(data, random.Random(0)), processor.tokenizer)
        frozen = not args.train_encoder
        windows, runs = (
            example.with_states(base, processor, packs, bf16) if frozen else [*packs],
            [],
        )
        for seed in range(args.seeds):
            model, began = copy.deepcopy(base), time.perf_counter()
            steps = example.train(
                model,
                processor,
                lambda rng, own=windows: rng.sample(own, len(own)),
                **{"steps": args.steps, "batch": args.batch, "rate": args.rate},
                **{"bf16": bf16, "seed": seed},
            )
            last = mean(list(steps)[-10:])
            own = test if frozen else example.with_states(model, processor, spoken, bf16)
            runs.append(errors(model, processor.tokenizer, own, language, bf16))
            took = f"loss {last:.2f}, {time.perf_counter() - began:.0f} s"
            print(f"{name}, seed {seed}: {runs[-1]} ({took})", flush=True)
        row = {"export": name, "minutes": read_receipt(data).seconds / 60}
        for figure in ("WER", "CER"):
            row[figure] = mean(each[figure] for each in runs)
            row[f"{figure} by seed"] = ", ".join(f"{each[figure]:.3f}" for each in runs)
            row[f"{figure} below untuned"] = f"{1 - row[figure] / rows[0][figure]:.1%}"
        rows.append(row)
    print(table(rows))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", type=Path, help=f"{SET}, built with the default settings")
    parser.add_argument("--unrestored", type=Path, help="the same, built with restore=false")
    parser.add_argument(
        "--min-score", type=float, nargs="+", default=[], help="sweep these, in place of the three"
    )
    parser.add_argument("--steps", type=int, default=120)
    parser.add_argument("--batch", type=int, default=2)
    parser.add_argument("--rate", type=float, default=1e-4)
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--swap", action="store_true", help="train on the second recording")
    parser.add_argument("--test-windows", type=int, help="score only the first few")
    parser.add_argument("--float32", action="store_true", help="for a CPU without bfloat16")
    parser.add_argument("--train-encoder", action="store_true", help="several times slower")
    torch.set_num_threads(cores())
    with tempfile.TemporaryDirectory() as scratch:
        run(parser.parse_args(), Path(scratch))


if __name__ == "__main__":
    main()
