"""What the server remembers between requests. It follows builds and judgements by itself."""

import threading
import time
from collections.abc import Callable, Hashable
from concurrent.futures import Future, wait
from contextlib import suppress
from functools import cached_property, lru_cache, partial
from typing import Annotated, Any, Generic, TypeVar, get_args

from fastapi import Depends, HTTPException, Request
from fastapi.responses import HTMLResponse

from onrecord import review
from onrecord.concordance.finding import find
from onrecord.concordance.hits import Hits
from onrecord.concordance.index import Index, open_index, part_keys
from onrecord.concordance.parts import Text
from onrecord.data.segment import Segment
from onrecord.errors import OnrecordError
from onrecord.reporting import report
from onrecord.store.reader import StoredCorpus
from onrecord.system import files
from onrecord.system.progress import OnProgress
from onrecord.web.reading import Reading, read_recording
from onrecord.web.rendering import render
from onrecord.web.sampling import Leases, Pool, draw_pool, whole_split

T = TypeVar("T")

PATIENCE = 5.0  # seconds that a request waits before it shows progress instead
QUERY_TIMEOUT = 10.0
_QUICK_CHECK = 0.02  # seconds; a slower check for changes is not made on every request


class Busy(Exception):
    """What was asked for is being made. The arguments are its title, done and total."""


class Background(Generic[T]):
    """A result that may take minutes, made in the background and again when its key changes."""

    def __init__(self, title: str, make: Callable[[StoredCorpus, OnProgress], T]) -> None:
        self._title, self._make, self._lock = title, make, threading.Lock()
        self._key: Hashable = None
        self._future: Future[T] | None = None
        self._progress = 0, 0

    def result(self, corpus: StoredCorpus, key: Hashable, patience: float | None = PATIENCE) -> T:
        while True:
            with self._lock:
                old = self._future
                if old is None or (old.done() and (key != self._key or old.exception())):
                    self._key, self._future, self._progress = key, Future(), (0, 0)
                    arguments = corpus, self._future
                    threading.Thread(target=self._run, args=arguments, daemon=True).start()
                future, current = self._future, key == self._key
            assert future
            if wait([future], patience).not_done:
                raise Busy(self._title, *self._progress)
            if current:
                return future.result()

    def _run(self, corpus: StoredCorpus, future: Future[T]) -> None:
        try:
            future.set_result(self._make(corpus, self._advance))
        except Exception as error:
            future.set_exception(error)

    def _advance(self, done: int, total: int) -> None:
        self._progress = done, total


class _Served(StoredCorpus):
    """A line that is no judgement does not stop the pages. They name it instead."""

    @cached_property
    def judgements(self) -> review.Judgements:
        return review.load(self.path, strict=False)


class Site:
    def __init__(self, corpus: StoredCorpus, *, read_only: bool = False) -> None:
        self.judgements, self.read_only = review.load(corpus.path, strict=False), read_only
        self.leases = Leases()
        self._store = corpus.store
        self._open = lru_cache(1)(lambda _: _Served(corpus.path))
        self._indexes = {
            text: Background("Indexing the recordings for search", partial(open_index, text=text))
            for text in get_args(Text)
        }
        self._report = Background(
            "Counting what was kept", lambda corpus, progress: report(corpus, progress=progress)
        )
        self._holding = Background("Finding the judged clips", _holding)
        self._clips = lru_cache(1)(_clips)
        self._pool = Background("Drawing clips to review", draw_pool)
        self._splits = lru_cache(4)(
            lambda name: Background("Finding the split's clips", partial(whole_split, name))
        )
        self._reading = lru_cache(2)(lambda corpus, name, _: read_recording(corpus, name))
        self._hits = lru_cache(4)(_find)
        self._checked: tuple[StoredCorpus, str, float] | None = (
            None  # a state, and until when it holds
        )

    @property
    def corpus(self) -> StoredCorpus:
        return self._open(self._store.version())

    def index(self, patience: float | None = PATIENCE, text: Text = "said") -> Index:
        corpus, key = self._state()
        return self._indexes[text].result(corpus, (key, self._people()), patience)

    def report(self, patience: float | None = PATIENCE) -> dict[str, Any]:
        corpus = self.corpus
        key = corpus, self.judgements.version(), self._people()
        return self._report.result(corpus, key, patience)

    def holding(self) -> set[str]:
        """The revisions of the judgements that have not lapsed."""
        corpus = self.corpus
        return self._holding.result(corpus, (corpus, self.judgements.version()))

    def clips(self, name: str) -> dict[str, Segment]:
        """What can be judged in a recording, by id."""
        if name not in (corpus := self.corpus).recordings:
            raise HTTPException(404, f"This corpus has no recording named {name}.")
        return self._clips(corpus, name)

    def pool(self, patience: float | None = PATIENCE) -> Pool:
        corpus = self.corpus
        return self._pool.result(corpus, corpus, patience)

    def split(self, name: str) -> Pool:
        corpus = self.corpus
        stored = corpus.store.splits
        return self._splits(name).result(
            corpus, (corpus, stored.exists() and stored.stat().st_mtime_ns)
        )

    def reading(self, name: str) -> Reading:
        return self._reading(self.corpus, name, self.judgements.version())

    def hits(self, query: str, sort: str, text: Text, **filters: Hashable) -> Hits:
        return self._hits(self.index(text=text), query, sort, **filters)

    def judged(self) -> None:
        self._checked = None

    def warm(self) -> None:
        """Have the index open and its scan compiled before the first query."""

        def search() -> None:
            with suppress(OnrecordError, OSError):  # the search page will say what is wrong
                find(self.index(None), '[lemma="warm.*" & word="up" & norm="up"]', sort="left")
                find(self.index(None), "warm-up")

        threading.Thread(target=search, daemon=True).start()

    def _people(self) -> int:
        people = self._store.people
        return people.stat().st_mtime_ns if people.exists() else 0

    def _state(self) -> tuple[StoredCorpus, str]:
        corpus, checked, began = self.corpus, self._checked, time.monotonic()
        if checked is None or checked[0] is not corpus or checked[2] < began:
            key, took = files.digest(part_keys(corpus)), time.monotonic() - began
            self._checked = checked = corpus, key, began + 200 * took * (took > _QUICK_CHECK)
        return corpus, checked[1]


def _clips(corpus: StoredCorpus, name: str) -> dict[str, Segment]:
    """The corpus's own clips, and the sentences that a recording's page shows."""
    return {
        clip.id: clip
        for unit in dict.fromkeys([corpus.settings.unit, "sentence"])
        for clip in corpus.segments(name, unit=unit, all=True, reviewed=False)
        if clip.text and clip.start is not None
    }


def _holding(corpus: StoredCorpus, progress: OnProgress) -> set[str]:
    names, holding = corpus.recordings.keys() & {j.recording for j in corpus.judgements}, set()
    for done, name in enumerate(names):
        progress(done, len(names))
        holding.update(corpus.census().of(name).holding)
    return holding


def _find(index: Index, query: str, sort: str, where: Any = (), **filters: Any) -> Hits:
    return find(index, query, where=dict(where), sort=sort, timeout=QUERY_TIMEOUT, **filters)


def _site(request: Request) -> Site:
    return request.app.state.site


Current = Annotated[Site, Depends(_site)]


def page(template: str, site: Site, status: int = 200, /, **values: Any) -> HTMLResponse:
    return HTMLResponse(render(template, site.corpus, site=site, **values), status)
