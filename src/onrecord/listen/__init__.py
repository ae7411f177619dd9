"""Audio becomes a Recognition. This is the only package that knows models."""

import os

from onrecord.data.rescoring import Rescorer
from onrecord.listen.listener import Listener, choose, missing_letters

__all__ = ["Listener", "choose", "missing_letters", "rescorer"]

# PyTorch's threads spin while they wait, which makes decoding many times slower once other
# processes want the cores. OpenMP reads this when PyTorch is first imported.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")


def rescorer(model: str) -> Rescorer:
    """The Whisper model that takes the second look."""
    from onrecord.listen.whisper.rescoring import WhisperRescorer

    return WhisperRescorer(model)
