"""Fine-tune Whisper on an export in the format `whisper-training`.

onrecord export corpus --format whisper-training -o data --test-hours 1
python examples/finetune_whisper.py data my-whisper --model openai/whisper-small
"""

import argparse
import io
import random
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import soundfile
import torch
from transformers import WhisperForConditionalGeneration, WhisperProcessor

RATE = 16_000
TICK = 320  # samples between timestamp tokens
CONTEXT = 448  # tokens that the decoder can hold
TIMESTAMP = re.compile(r"<\|(\d+\.\d\d)\|>")
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


def windows(folder: Path, rng: random.Random, split: str = "train") -> Iterator[dict]:
    """Every window once, shuffled. Memory holds ten of Parquet's row groups."""
    files = sorted(folder.glob(f"data/{split}-*.parquet"))
    groups = [(file, n) for file in files for n in range(pq.read_metadata(file).num_row_groups)]
    if not groups:
        raise SystemExit(f"{folder} has no {split} split")
    rng.shuffle(groups)
    for at in range(0, len(groups), 10):
        tables = (pq.ParquetFile(file).read_row_group(n) for file, n in groups[at : at + 10])
        rows = [row for table in tables for row in table.to_pylist()]
        for row in rng.sample(rows, len(rows)):
            yield row | {"audio": soundfile.read(io.BytesIO(row["audio"]["bytes"]))[0]}


def packed(rows: Iterable[dict], tokenizer) -> Iterator[dict]:
    """Short windows joined up to 30 s, since Whisper's encoder costs the same for any length."""
    held = None
    for row in rows:
        if not row["text"]:  # a window without speech stays one
            yield row
        elif held and (both := _joined(held, row)) and _fits(both, tokenizer):
            held = both
        else:
            yield from filter(None, [held])
            held = row
    yield from filter(None, [held])


def _joined(first: dict, second: dict) -> dict | None:
    audio = np.pad(first["audio"], (0, -len(first["audio"]) % TICK))
    later = TIMESTAMP.sub(
        lambda time: f"<|{float(time[1]) + len(audio) / RATE:.2f}|>", second["timestamped"]
    )
    both = {
        "audio": np.concatenate([audio, second["audio"]]),
        "text": f"{first['text']} {second['text']}",
        "timestamped": first["timestamped"] + later,
    }
    return first | both if first["language"] == second["language"] else None


def _fits(row: dict, tokenizer) -> bool:
    short = len(row["audio"]) <= 30 * RATE
    return short and len(tokenizer.tokenize(row["timestamped"])) < CONTEXT - 8


def tokens(row: dict, tokenizer, timestamps: bool, prompt: bool) -> tuple[list[int], int]:
    """What the decoder reads, and how much of that is only given and not learned."""
    label = row["timestamped"] if timestamps else f"<|notimestamps|> {row['text']}"
    task = f"<|{row['language']}|><|transcribe|>{label}" if row["text"] else "<|nocaptions|>"
    if "<|nocaptions|>" not in tokenizer.added_tokens_encoder:  # as large-v3 calls it
        task = task.replace("<|nocaptions|>", "<|nospeech|>")
    own = tokenizer.encode(f"<|startoftranscript|>{task}<|endoftext|>", add_special_tokens=False)
    room = min(CONTEXT // 2, CONTEXT - len(own)) - 1
    if not (prompt and row["previous"] and room > 0):
        return own, 1
    start, *previous = tokenizer.get_prompt_ids(row["previous"], return_tensors=None)
    given = [start, *previous[-room:]]
    return given + own, len(given) + 1


def encode(model, processor, rows: list[dict]) -> torch.Tensor:
    """The encoder's output, as (windows, 1500, width)."""
    audio = [row["audio"] for row in rows]
    with torch.autocast("cpu", enabled=False):
        mel = processor.feature_extractor(audio, sampling_rate=RATE, return_tensors="pt")
    return model.model.encoder(mel.input_features.to(model.device)).last_hidden_state


def loss(model, processor, rows: list[dict], rng: random.Random) -> torch.Tensor:
    """Half the windows get timestamps and half a prompt, so that the model forgets neither."""
    made = [tokens(r, processor.tokenizer, rng.random() < 0.5, rng.random() < 0.5) for r in rows]
    ids = torch.zeros(len(rows), max(len(own) for own, _ in made), dtype=torch.long)
    learned = torch.zeros_like(ids, dtype=torch.bool)
    for at, (own, given) in enumerate(made):
        ids[at, : len(own)], learned[at, given : len(own)] = torch.tensor(own), True
    ids, learned = ids.to(model.device), learned.to(model.device)
    frozen = "states" in rows[0]
    states = torch.stack([r["states"] for r in rows]) if frozen else encode(model, processor, rows)
    hidden = model.model.decoder(ids[:, :-1], encoder_hidden_states=states, use_cache=False)[0]
    logits = model.proj_out(hidden[learned[:, 1:]])
    return torch.nn.functional.cross_entropy(logits.float(), ids[learned])


def with_states(model, processor, rows: Iterable[dict], bf16: bool) -> list[dict]:
    """Run the encoder once and for all. It then stays as it is, and a step costs far less."""
    with torch.no_grad(), torch.autocast(DEVICE, torch.bfloat16, enabled=bf16):
        return [row | {"states": encode(model, processor, [row])[0], "audio": None} for row in rows]


def train(model, processor, epoch, *, steps, batch, rate, bf16=False, seed=0) -> Iterator[float]:
    """Yield each step's loss. `epoch(rng)` gives every window once, in a new order."""
    rng = random.Random(seed)
    torch.manual_seed(seed)
    rows = (row for _ in iter(int, 1) for row in epoch(rng))
    model.proj_out.weight.requires_grad_(False)  # the embeddings, most of which the data lacks
    optimiser = torch.optim.AdamW(model.parameters(), rate, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / (0.1 * steps), 1 - step / steps)
    )
    model.train()
    for _ in range(steps):
        with torch.autocast(DEVICE, torch.bfloat16, enabled=bf16):
            error = loss(model, processor, list(islice(rows, batch)), rng)
        error.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()
        yield error.item()
    model.eval()


def load(name: str):
    model = WhisperForConditionalGeneration.from_pretrained(name, dtype=torch.float32)
    return model.to(DEVICE), WhisperProcessor.from_pretrained(name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="the export")
    parser.add_argument("output", type=Path, help="a folder for the model")
    parser.add_argument("--model", default="openai/whisper-tiny")
    parser.add_argument("--steps", type=int, default=1000)
    parser.add_argument("--batch", type=int, default=8)
    parser.add_argument("--rate", type=float, default=3e-5, help="the peak learning rate")
    parser.add_argument("--bf16", action="store_true", help="where the hardware has bfloat16")
    parser.add_argument("--freeze-encoder", action="store_true", help="for a CPU and a few hours")
    args = parser.parse_args()
    model, processor = load(args.model)

    def epoch(rng: random.Random) -> Iterable[dict]:
        if kept:
            return rng.sample(kept, len(kept))
        return packed(windows(args.data, rng), processor.tokenizer)

    kept = []
    if args.freeze_encoder:
        kept = with_states(model, processor, epoch(random.Random(0)), args.bf16)
    options = {"steps": args.steps, "batch": args.batch, "rate": args.rate, "bf16": args.bf16}
    for step, error in enumerate(train(model, processor, epoch, **options), 1):
        if step % 10 == 0 or step == args.steps:
            print(f"step {step}: loss {error:.3f}", flush=True)
    model.save_pretrained(args.output)
    processor.save_pretrained(args.output)


if __name__ == "__main__":
    main()
