"""How much of each speaker, party and gender is kept, so that a bias shows."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from onrecord.data.facts import fact
from onrecord.exports.splits import people_of
from onrecord.reporting.purity import share

if TYPE_CHECKING:
    from onrecord.store.reader import StoredCorpus

GROUPINGS = ("speaker", "party", "gender")


class Yields:
    def __init__(self) -> None:
        self._groups: dict[str, dict[str | None, Counter[str]]] = {
            grouping: defaultdict(Counter) for grouping in GROUPINGS
        }

    def add(self, speaker: str | None, meta: Mapping[str, Any], **amounts: float) -> None:
        for grouping, groups in self._groups.items():
            name = speaker if grouping == "speaker" else fact(meta, grouping)
            groups[(name or "").strip() or None].update(amounts)

    def tables(self, corpus: "StoredCorpus") -> dict[str, list[dict[str, Any]]]:
        """The largest groups first. Whoever the record does not describe has the name None."""
        spelled, merged = self._groups["speaker"], defaultdict[str | None, Counter[str]](Counter)
        people = people_of(corpus, filter(None, spelled))
        for spelling, amounts in spelled.items():
            merged[people.get(spelling or "") or spelling].update(amounts)
        return {
            grouping: sorted(
                (_row(name, amounts) for name, amounts in groups.items()),
                key=lambda row: (-row["words"], row["name"] or ""),
            )
            for grouping, groups in (self._groups | {"speaker": merged}).items()
        }


def _row(name: str | None, amounts: Counter[str]) -> dict[str, Any]:
    return {
        "name": name,
        "words": amounts["words"],
        "kept_words": amounts["kept_words"],
        "share": share(amounts["kept_words"], amounts["words"]),
        "seconds": round(amounts["seconds"], 3),
        "kept_seconds": round(amounts["kept_seconds"], 3),
    }
