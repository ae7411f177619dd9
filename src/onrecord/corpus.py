"""A built corpus, with the jobs that can be done on it."""

import os
from pathlib import Path
from typing import Any

from onrecord.settings import Filters
from onrecord.store.reader import StoredCorpus


class Corpus(StoredCorpus):
    """A corpus folder as its last finished build left it."""

    summary = ""  # of the build that returned this object

    def export(self, format: str, path: str | os.PathLike[str], **options: Any) -> Any:
        """Write the corpus in another format. The options are those of `onrecord export`."""
        from onrecord.exports.running import export

        return export(self, format, Path(path), **options)

    def report(self, *, unit: str | None = None, filters: Filters | None = None) -> dict[str, Any]:
        """What was kept and lost, and why."""
        from onrecord.reporting import report

        return report(self, unit=unit, filters=filters)

    def search(self, query: str, **options: Any) -> Any:
        """The hits of a CQL query."""
        from onrecord.concordance import search

        return search(self, query, **options)
