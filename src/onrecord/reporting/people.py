"""How much of each speaker, party and gender is kept, so that a bias shows."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any

from onrecord.reporting.purity import share

GROUPINGS = ("speaker", "party", "gender")


class Yields:
    def __init__(self) -> None:
        self._groups: dict[str, dict[str | None, Counter[str]]] = {
            grouping: defaultdict(Counter) for grouping in GROUPINGS
        }

    def add(self, speaker: str | None, meta: Mapping[str, Any], **amounts: float) -> None:
        known = {key.casefold().removeprefix("speaker_"): value for key, value in meta.items()}
        known["speaker"] = speaker
        for grouping, groups in self._groups.items():
            name = known.get(grouping)
            groups[str(name) if name else None].update(amounts)

    def tables(self) -> dict[str, list[dict[str, Any]]]:
        """The largest groups first. Whoever the record does not describe has the name None."""
        return {
            grouping: sorted(
                (_row(name, amounts) for name, amounts in groups.items()),
                key=lambda row: (-row["words"], row["name"] or ""),
            )
            for grouping, groups in self._groups.items()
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
