"""Inside a worker process: answer calls until the parent goes, and die rather than hang."""

import faulthandler
import os
import pickle
import signal
import threading
import traceback
from collections.abc import Callable
from queue import SimpleQueue
from typing import Any, BinaryIO

_disposable = False  # whether this process is a worker, which may be ended at any time


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C means
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a library prints is no answer
    requests: SimpleQueue[bytes] = SimpleQueue()
    source = os.fdopen(os.dup(0), "rb")
    # On Windows, loading a library waits for as long as a thread is blocked on standard input.
    with open(os.devnull, "rb") as nothing:  # noqa: PTH123
        os.dup2(nothing.fileno(), 0)
    import numpy  # noqa: F401 (known to hang there, so it comes before the thread)

    threading.Thread(target=_receive, args=(source, requests), daemon=True).start()
    while True:
        answers.write(_answer(requests.get()))
        answers.flush()


def work(function: Callable[..., Any], *args: Any) -> Any:
    """Call `function` in a process that `watch` may end."""
    global _disposable
    _disposable = True
    try:
        return function(*args)
    finally:
        faulthandler.cancel_dump_traceback_later()


def watch(seconds: float, report: BinaryIO | int = 2) -> None:
    """End this worker, even inside native code, unless it is heard from again within `seconds`.

    Where it stood is then written to `report`.
    """
    if _disposable:
        faulthandler.dump_traceback_later(seconds, exit=True, file=report)


def _receive(source: BinaryIO, requests: SimpleQueue[bytes]) -> None:
    try:
        while True:
            requests.put(pickle.load(source))
    finally:
        os._exit(0)  # the pipe closes however the parent ends


def _answer(request: bytes) -> bytes:
    try:
        return pickle.dumps((work(*pickle.loads(request)), None))
    except Exception as error:
        told = traceback.format_exc()
        try:
            portable = pickle.loads(pickle.dumps(error))
        except Exception:
            portable = RuntimeError(repr(error))
        portable.add_note(told)
        return pickle.dumps((None, portable))
