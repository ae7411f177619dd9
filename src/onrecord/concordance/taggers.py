"""Tagging the speeches of a corpus with Stanza or its fork CLASSLA."""

import sys
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout, suppress
from functools import cache, partial
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from onrecord.data.transcript import Tag
from onrecord.errors import OnrecordError, UsageError
from onrecord.store.reader import StoredCorpus
from onrecord.store.tags import Annotations
from onrecord.system import files
from onrecord.system.progress import OnProgress

# CLASSLA is no extra of ours, because it pins old releases of PyTorch and NumPy.
_PACKAGES = {"stanza": "'onrecord[annotate]'", "classla": "classla"}
_REACH = 40  # characters within which the next token is looked for


def annotate(
    corpus: StoredCorpus, *, tagger: str = "stanza", progress: OnProgress | None = None
) -> int:
    """Tag the speeches that were found in a recording and have no tags yet, and count them."""
    tag = load_tagger(tagger, corpus.language)
    found: dict[str, set[int]] = {}
    for recording in corpus.recordings:
        alignment = corpus.alignment(recording)
        for transcript, speech in set(alignment.sentences[["transcript", "speech"]].tolist()):
            found.setdefault(alignment.transcripts[transcript], set()).add(speech)
    annotations, count = Annotations(corpus), 0
    for done, (name, numbers) in enumerate(sorted(found.items()), 1):
        speeches, tagged = corpus.transcripts[name].speeches, annotations.stored(name)
        texts = {speeches[n].text for n in numbers if not speeches[n].tags}
        if new := sorted(text for text in texts if files.digest(text) not in tagged):
            annotations.store(name, tagged | {files.digest(text): tag(text) for text in new})
            count += len(new)
        if progress:
            progress(done, len(found))
    return count


def load_tagger(name: str, language: str) -> Callable[[str], tuple[Tag, ...]]:
    """A tagger whose models are fetched and loaded when it is first called."""
    if name not in _PACKAGES:
        raise UsageError(f"{name!r} is not a tagger; use {' or '.join(_PACKAGES)}")
    if find_spec(name) is None:
        raise UsageError(f"{name} is not installed: pip install {_PACKAGES[name]}")
    pipeline = cache(lambda: _pipeline(name, language))
    return lambda text: tuple(_tags(text, pipeline()(text)))


def _pipeline(name: str, language: str) -> Any:
    """Models are fetched only if they are missing, so a later start needs no network."""
    library, processors = import_module(name), "tokenize,pos,lemma"
    start = partial(library.Pipeline, language, processors=processors, logging_level="ERROR")
    try:
        with redirect_stdout(sys.stderr):
            if name == "stanza":
                return start(download_method="reuse_resources")
            with suppress(Exception):  # CLASSLA's pipeline fetches nothing, and fails instead
                return start()
            library.download(language, processors=processors)
            return start()
    except Exception as error:  # neither library has an error class for this
        raise OnrecordError(f"{name} could not load its models for {language}: {error}") from error


def _tags(text: str, document: Any) -> Iterator[Tag]:
    """Tokens are found by their text, since CLASSLA's tokeniser gives no offsets."""
    end = 0
    for sentence in document.sentences:
        for token in sentence.tokens:
            start = text.find(token.text, end)
            if start < 0 or len(text[end:start].strip()) > _REACH:
                continue
            end = start + len(token.text)
            for word in token.words:
                yield Tag(start, end, word.lemma or word.text, word.upos or "", word.feats or "")
