"""Audio becomes a Recognition. This is the only package that knows models."""

from onrecord.data.rescoring import Rescorer
from onrecord.listen.listener import Listener, after, choose, listen, missing_letters, warm

__all__ = ["Listener", "after", "choose", "listen", "missing_letters", "rescorer", "warm"]


def rescorer(model: str) -> Rescorer:
    """The Whisper model that takes the second look."""
    from onrecord.listen.whisper.rescoring import WhisperRescorer

    return WhisperRescorer(model)
