"""The JSON of other recognisers, rewritten as Whisper's list of segments."""

import re
from typing import Any

Segment = dict[str, Any]

SPECIAL = re.compile(r"\[_\w+\]|<\|.*\|>")  # whisper.cpp's tokens for times and the like
NO_SPEECH = re.compile(r"\s*\[[^\[\]]*\]\s*")  # such as "[BLANK_AUDIO]"
WINDOW_SECONDS = 30


def segments_of(result: Any) -> Any:
    """Raises KeyError, TypeError or ValueError where an entry lacks what its dialect has."""
    if isinstance(result, list):
        return _transformers(result) if _first_has(result, "timestamp") else result
    if not isinstance(result, dict):
        return None
    if isinstance(result.get("transcription"), list):
        return _whisper_cpp(result["transcription"])
    if _first_has(result.get("chunks"), "timestamp"):
        chunks, turns = result["chunks"], result.get("speakers")
        diarized = _first_has(turns, "timestamp") and len(turns or ()) == len(chunks)
        return _transformers(result["speakers"] if diarized else chunks)
    if _first_has(result.get("words"), "start") and not _first_has(result.get("segments"), "words"):
        return [{"words": result["words"]}]  # OpenAI's verbose_json times them apart
    return result.get("segments")


def _first_has(entries: Any, key: str) -> bool:
    first = entries[0] if isinstance(entries, list) and entries else None
    return isinstance(first, dict) and first.get(key) not in (None, [])


def _transformers(chunks: list[Segment]) -> list[Segment]:
    """Some releases start the clock again with each window of a long recording."""
    segments: list[Segment] = []
    offset = reached = 0.0
    windowed = all((time or 0) <= WINDOW_SECONDS + 1 for c in chunks for time in c["timestamp"])
    for chunk in chunks:
        start, end = chunk["timestamp"]
        if windowed and start == 0 and reached - offset > 1:
            offset = reached
        start, end = (None if time is None else time + offset for time in (start, end))
        reached = max(reached, start or 0, end or 0)
        segments.append(chunk | {"start": start, "end": end})
    return _gathered([segment for segment in segments if segment["text"].strip()])


def _whisper_cpp(entries: list[Segment]) -> list[Segment]:
    def timed(entry: Segment) -> Segment:
        start, end = (entry["offsets"][key] / 1000 for key in ("from", "to"))
        return {"text": entry["text"], "start": start, "end": end, "speaker": entry.get("speaker")}

    segments = []
    for entry in entries:
        segment = timed(entry)
        tokens = [token for token in entry.get("tokens", ()) if not SPECIAL.match(token["text"])]
        whole = "".join(token["text"] for token in tokens).strip() == entry["text"].strip()
        if whole and all("offsets" in token for token in tokens):
            segment["words"] = _words([timed(token) for token in tokens])
        if entry["text"].strip() and not NO_SPEECH.fullmatch(entry["text"]):
            segments.append(segment)
    if any(" " in segment["text"].strip() for segment in segments):
        return segments
    return _gathered(_words(segments))  # --max-len 1 makes a segment of each token


def _words(tokens: list[Segment]) -> list[Segment]:
    """A token with no space before it continues a word, in text that has spaces."""
    if not any(token["text"].startswith(" ") for token in tokens):
        return tokens
    words = tokens[:1]
    for token in tokens[1:]:
        if token["text"].startswith(" "):
            words.append(token)
        else:
            words[-1] = words[-1] | {"text": words[-1]["text"] + token["text"], "end": token["end"]}
    return words


def _gathered(segments: list[Segment]) -> list[Segment]:
    """Segments of one word each are the words of one segment."""
    spaced = any(segment["text"].startswith(" ") for segment in segments)
    single = spaced and not any(" " in segment["text"].strip() for segment in segments)
    return [{"words": segments}] if single else segments
