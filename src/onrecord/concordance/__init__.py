"""Keyword-in-context search over what was said, or over the record."""

from collections.abc import Mapping

from onrecord.concordance.downloads import write_clips, write_frequencies, write_hits
from onrecord.concordance.finding import find
from onrecord.concordance.hits import Hits
from onrecord.concordance.index import open_index
from onrecord.concordance.query import QueryError, parse
from onrecord.concordance.taggers import annotate
from onrecord.store.reader import StoredCorpus
from onrecord.system.progress import OnProgress
from onrecord.text import load_language

__all__ = [
    "Hits",
    "QueryError",
    "annotate",
    "search",
    "write_clips",
    "write_frequencies",
    "write_hits",
]


def search(
    corpus: StoredCorpus,
    query: str,
    *,
    kept: bool | None = None,
    unrecorded: bool = True,
    where: Mapping[str, str] | None = None,
    sort: str = "corpus",
    timeout: float = 30.0,
    progress: OnProgress | None = None,
) -> Hits:
    """Find plain words or a CQL pattern.

    `kept` searches only the kept, or only the rejected, clips. `unrecorded=False` searches the
    record's own words in place of what was said. `where` names values that the speeches
    must have, such as `{"party": "HDZ"}`. `progress` follows the indexing of changed recordings,
    which does not count towards `timeout`.
    """
    parse(query, load_language(corpus.language))  # a mistake must not wait for the index
    index = open_index(corpus, progress, "said" if unrecorded else "record")
    return find(index, query, kept=kept, where=where, sort=sort, timeout=timeout)
