"""How fast transcripts become sentences, words and readings, on one core.

    python benchmarks/scripts.py [text-hr text-pl text-sr] [--transcripts N]

The second pass is what a large archive costs, since most of its words have been met before.
"""

import argparse
import time

from common import bench_set, table

from onrecord.readers import read
from onrecord.text import load_language, script


def speed(name: str, most: int | None) -> dict[str, object]:
    inputs, code = bench_set(name)
    transcripts = [read(path) for path in sorted(inputs.glob("*.jsonl"))[:most]]
    row: dict[str, object] = {"set": name}
    for which in ("first", "second"):
        start = time.process_time()
        words = sum(len(script(each, load_language(code)).words) for each in transcripts)
        row |= {"words": words, f"a second, {which} pass": words / (time.process_time() - start)}
    return row


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("sets", nargs="*", default=["text-hr", "text-pl", "text-sr"])
    parser.add_argument("--transcripts", type=int, help="use only this many of each set")
    options = parser.parse_args()
    print(table([speed(name, options.transcripts) for name in options.sets]))
