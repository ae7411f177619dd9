"""The three recipes on one benchmark set: build, export the release, and score what is kept."""

import argparse
import tempfile
from pathlib import Path

from common import bench_set, build, hours, onrecord, score, table

from onrecord import Corpus
from onrecord.settings import load_recipe, recipe_names


def run(recipe: str, bench: str, whisper: str | None, folder: Path) -> dict[str, object]:
    inputs, language = bench_set(bench)
    corpus, listen, options = folder / recipe, load_recipe(recipe).listen, ["--recipe", recipe]
    if whisper:
        model = f"openai/whisper-{whisper}"
        options += ["--model", model] if listen.model else ["--set", f"encoder={model}"]
        options += ["--set", f"second_look={model}"] * (listen.word_scores == "whisper")
    built = build(inputs, corpus, language, *options)
    exported = onrecord("export", corpus, "--format", recipe, "-o", folder / f"{recipe}-release")
    scores, total = score(bench, corpus), Corpus(corpus).report()["total"]
    return {
        "recipe": recipe,
        "listener": Corpus(corpus).listener,
        "build, times real time": hours(corpus) * 3600 / built.seconds,
        "export, seconds": exported.seconds,
        "clips": total["clips"],
        "minutes kept": total["seconds"]["kept"] / 60,
        "estimated exact": total["estimated_exact"],
        "exact": scores.get("exact"),
        "recall": scores.get("recall"),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--recipes", nargs="+", choices=recipe_names(), default=recipe_names())
    parser.add_argument("--set", default="sitting-hr", help="the benchmark set")
    parser.add_argument("--whisper", help="tiny, base, small...; by default each recipe's own")
    parser.add_argument("--keep", type=Path, help="a folder for the corpora and the releases")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        rows = [run(name, arguments.set, arguments.whisper, folder) for name in arguments.recipes]
    print(table(rows))


if __name__ == "__main__":
    main()
