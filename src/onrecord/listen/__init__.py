"""Audio becomes a Recognition. This is the only package that knows models."""

from onrecord.listen.listener import Listener, after, choose, listen, missing_letters, warm

__all__ = ["Listener", "after", "choose", "listen", "missing_letters", "warm"]
