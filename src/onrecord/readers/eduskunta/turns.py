"""What the minutes and the API write in the same way."""

import re
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from onrecord.readers import asides
from onrecord.readers.draft import Draft, tidy

CHAIR = re.compile(r"(?i)(.*?(?:puhemies|talman(?:nen)?))\s*(.*)")
SPEECH_TYPES = {"T": "ordinary", "V": "reply", "E": "introduction"}


def member(
    first: str | None, last: str | None, number: Any, party: str | None, position: str | None
) -> Draft:
    number = str(number or "").strip()
    return Draft(
        tidy(f"{first or ''} {last or ''}") or None,
        speaker_id=int(number) if number.isdecimal() else None,
        party=tidy(party),
        position=tidy(position),
        role="Regular",
    )


def chair(label: str | None) -> Draft:
    """The chair, from a label such as "Toinen varapuhemies Maija Virtanen"."""
    label = tidy(label).strip('":')
    position, name = found.groups() if (found := CHAIR.match(label)) else ("", label)
    return Draft(name.strip("() ") or None, position=position, role="Chairperson")


def say(draft: Draft, paragraph: str) -> None:
    asides.say(draft, paragraph, _insert)
    draft.paragraph()


def helsinki(moment: str | None) -> str | None:
    """The time in Helsinki with its offset. Times without one are local already."""
    try:
        time, zone = datetime.fromisoformat(moment or ""), ZoneInfo("Europe/Helsinki")
    except ValueError:
        return None
    return (time.astimezone(zone) if time.tzinfo else time.replace(tzinfo=zone)).isoformat()


def _insert(bracket: str) -> str | None:
    """Inserts are in square brackets, but in round ones until 2016."""
    heckle = re.match(r".[A-ZÅÄÖ][\w .-]{0,50}: ", bracket)
    return "interruption" if heckle else asides.editorial(bracket)
