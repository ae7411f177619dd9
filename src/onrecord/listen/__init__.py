"""Audio becomes a Recognition. This is the only package that knows models."""

from onrecord.data.rescoring import Rescorer
from onrecord.listen.listener import Listener, choose, missing_letters

__all__ = ["Listener", "choose", "missing_letters", "rescorer"]


def rescorer(model: str) -> Rescorer:
    """The Whisper model that takes the second look."""
    from onrecord.listen.whisper.rescoring import WhisperRescorer

    return WhisperRescorer(model)
