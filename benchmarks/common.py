"""What the benchmarks share: running a command and measuring it, scoring, and printing tables."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

SHARED = Path(os.environ.get("ONRECORD_SHARED", Path(__file__).resolve().parents[2] / "shared"))
BENCH = SHARED / "bench"
SAMPLING_SECONDS = 0.2


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_gb: float  # resident memory, summed over the process and its workers
    output: str


def measure(*command: object, allowed: Sequence[int] = (0,)) -> Run:
    start, peak = time.perf_counter(), 0
    process = subprocess.Popen([str(part) for part in command], stdout=subprocess.PIPE)
    watched = psutil.Process(process.pid)
    with ThreadPoolExecutor(1) as thread:
        ended = thread.submit(lambda: (process.communicate()[0], time.perf_counter()))
        while not wait([ended], SAMPLING_SECONDS).done:
            peak = max(peak, _resident(watched))
    if process.returncode not in allowed:
        raise SystemExit(f"{' '.join(map(str, command))} ended with status {process.returncode}")
    output, end = ended.result()
    return Run(end - start, peak / 1e9, output.decode())


def onrecord(*arguments: object, allowed: Sequence[int] = (0,)) -> Run:
    """Run the command line as a user would, start-up included."""
    return measure(sys.executable, "-m", "onrecord", *arguments, allowed=allowed)


def build(inputs: Path, corpus: Path, language: str, *options: object) -> Run:
    """A recording that no transcript fits does not stop a benchmark."""
    arguments = inputs, "-o", corpus, "--language", language, "--quiet", *options
    return onrecord("build", *arguments, allowed=(0, 1))


def peer(python: Path, name: str, *arguments: object) -> dict[str, Any]:
    """Run another tool from peers.py, with the Python of its own environment."""
    ran = measure(python, Path(__file__).with_name("peers.py"), name, *arguments)
    return json.loads(ran.output.splitlines()[-1])


def bench_set(name: str) -> tuple[Path, str]:
    """A benchmark set's inputs and language."""
    if not (inputs := BENCH / name / "input").is_dir():
        raise SystemExit(f"{inputs} is absent; point ONRECORD_SHARED at the reference material")
    return inputs, name.rpartition("-")[2]


def score(name: str, corpus: Path, *export_options: object) -> dict[str, Any]:
    """Export a corpus, and give it to the set's own scorer."""
    with tempfile.TemporaryDirectory() as scratch:
        segments = Path(scratch, "segments.jsonl")
        onrecord("export", corpus, "--format", "jsonl", "--all", "-o", segments, *export_options)
        return json.loads(
            measure(sys.executable, BENCH / "score.py", BENCH / name, segments).output
        )


def hours(corpus: Path) -> float:
    from onrecord import Corpus
    from onrecord.data.sound import RATE

    return sum(each.length for each in Corpus(corpus).recordings.values()) / RATE / 3600


def table(rows: Sequence[Mapping[str, object]]) -> str:
    """Markdown, with a column for every key."""
    columns = list(dict.fromkeys(key for row in rows for key in row))
    lines = [columns, ["---"] * len(columns), *([_cell(r.get(c)) for c in columns] for r in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    return "" if value is None else f"{value:,}" if isinstance(value, int) else str(value)


def _resident(process: psutil.Process) -> int:
    total = 0
    with suppress(psutil.Error):
        for each in (process, *process.children(recursive=True)):
            total += each.memory_info().rss
    return total
