"""Commands for looking into a corpus or a transcript."""

import json
import sys
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

import onrecord
from onrecord.cli import options
from onrecord.errors import UsageError
from onrecord.system.progress import Progress


def read(
    file: Annotated[Path, Argument(metavar="FILE", help="A transcript in any known format.")],
    speaker_pattern: options.SpeakerPattern = None,
    mappings: options.Mappings = None,
) -> None:
    """Print the speeches found in a transcript, as JSON Lines."""
    from onrecord.readers import as_json
    from onrecord.readers.roll import call_roll

    transcript = onrecord.read(file, speaker_pattern=speaker_pattern, mappings=mappings or ())
    for speech in as_json(transcript):
        print(json.dumps(speech, ensure_ascii=False))
    roll = call_roll(transcript)
    print(f"Found {roll}.", file=sys.stderr)
    if roll.warning:
        print(f"Warning: {roll.warning}.", file=sys.stderr)


def search(
    path: options.CorpusPath,
    query: Annotated[str, Argument(metavar="QUERY", help='Words, or CQL: [lemma="vote"] [].')],
    kept: Annotated[
        bool | None, Option("--kept/--rejected", help="Only in such clips.  [default: in all]")
    ] = None,
    where: Annotated[
        list[str] | None, Option(metavar="KEY=VALUE", help="Only speeches with this metadata.")
    ] = None,
    sort: Annotated[
        str, Option(help="corpus, left, hit, right, random or a metadata key.")
    ] = "corpus",
    limit: Annotated[int | None, Option(min=0, help="At most this many lines.")] = None,
    format: Annotated[Literal["text", "jsonl", "csv"], Option(help="How to print.")] = "text",
    frequencies: Annotated[
        str | None, Option(metavar="BY", help="Count the hits by word, lemma, speaker, party...")
    ] = None,
    across: Annotated[
        str | None, Option(metavar="BY", help="With --frequencies: the columns of a two-way table.")
    ] = None,
    clips: Annotated[Path | None, Option(metavar="ZIP", help="Save audio and TextGrids.")] = None,
    clip_unit: Annotated[Literal["phrase", "sentence"], Option(help="For --clips.")] = "phrase",
    record_only: Annotated[
        bool, Option("--record-only", help="Search the record's words, not what was said.")
    ] = False,
    timeout: Annotated[float, Option(min=0, help="Seconds before a query is stopped.")] = 30,
) -> None:
    """Find words in context, with their times."""
    from onrecord import concordance
    from onrecord.system.files import printable

    if across and not frequencies:
        raise UsageError("--across needs --frequencies, as in: --frequencies word --across party")
    corpus = onrecord.Corpus(path)
    with Progress().bar("indexing") as progress:
        hits = corpus.search(
            query,
            kept=kept,
            unrecorded=not record_only,
            where=options.pairs(where),
            sort=sort,
            timeout=timeout,
            progress=progress,
        )
    if hits.hint:
        print(printable(hits.hint), file=sys.stderr)
    chosen = hits if limit is None else hits[:limit]
    if clips:
        concordance.write_clips(corpus, chosen, clips, clip_unit)
    if frequencies:
        counts = hits.frequencies(frequencies, limit, across=across)
        by = [frequencies, across] if across else [frequencies]
        concordance.write_frequencies(counts, sys.stdout, format, by=by)
    else:
        concordance.write_hits(chosen, sys.stdout, format=format)


def annotate(
    path: options.CorpusPath,
    tagger: Annotated[Literal["stanza", "classla"], Option(help="Which tagger.")] = "stanza",
) -> None:
    """Tag the transcripts with lemmas and parts of speech, for search."""
    with Progress().bar("tagging") as progress:
        speeches = onrecord.annotate(path, tagger=tagger, progress=progress)
    print(f"Tagged {speeches:,} speeches.")


def serve(
    path: options.CorpusPath,
    host: Annotated[str, Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="The port to listen on.")] = 8000,
    open_browser: Annotated[bool, Option("--open", help="Open it in a browser.")] = False,
    read_only: Annotated[
        bool | None,
        Option(
            "--read-only/--writable",
            help="Whether judging is refused.  [default: read-only, but on loopback]",
        ),
    ] = None,
) -> None:
    """Listen to, review and search a corpus in a browser."""
    onrecord.serve(path, host=host, port=port, open_browser=open_browser, read_only=read_only)
