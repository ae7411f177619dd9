"""Keyword-in-context search over every timed word of a corpus."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from onrecord.concordance.annotation import Annotations, Progress, annotate
from onrecord.concordance.downloads import write_clips, write_hits
from onrecord.concordance.query import QueryError

if TYPE_CHECKING:
    from onrecord.concordance.hits import Hits
    from onrecord.store.reader import StoredCorpus

__all__ = ["Annotations", "QueryError", "annotate", "search", "write_clips", "write_hits"]


def search(
    corpus: "StoredCorpus",
    query: str,
    *,
    kept: bool | None = None,
    unrecorded: bool = True,
    where: Mapping[str, str] | None = None,
    sort: str = "corpus",
    timeout: float = 30.0,
    progress: Progress | None = None,
) -> "Hits":
    """Find plain words or a CQL pattern.

    `kept` searches only the kept, or only the rejected, sentences. `unrecorded=False` leaves out
    the words that were heard but are not in the record. `where` names values that the speeches
    must have, such as `{"party": "HDZ"}`. `progress` follows the indexing of changed recordings,
    which does not count towards `timeout`.
    """
    from onrecord.concordance.finding import find
    from onrecord.concordance.index import open_index
    from onrecord.concordance.parsing import parse
    from onrecord.text import load_language

    parse(query, load_language(corpus.language))  # a mistake must not wait for the index
    index = open_index(corpus, progress)
    return find(
        index, query, kept=kept, unrecorded=unrecorded, where=where, sort=sort, timeout=timeout
    )
