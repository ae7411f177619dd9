"""Where work runs: in processes on this machine, in this very process, or on a cluster."""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from queue import LifoQueue
from typing import Any, Self, TypeVar

from onrecord.errors import OnrecordError, UsageError
from onrecord.system.machine import allow_gpu, check_device, cores, device_in_use, gpus_for
from onrecord.system.threads import thread_map

T = TypeVar("T")
R = TypeVar("R")

THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


class Crashed(OnrecordError):
    def __str__(self) -> str:
        usual = "the process working on it crashed or ran out of memory, also on a second try"
        return super().__str__() or usual


class Workers:
    """Runs calls in the caller's own process. Subclasses run them elsewhere."""

    width = 1  # how many calls at once keep every worker busy

    def __init__(self, device: str = "auto") -> None:
        self._device = device

    def device(self) -> str:
        """Where the models run, in words that start with GPU or CPU."""
        return self.call(device_in_use, self._device.startswith("cuda"), model=True)

    def call(self, function: Callable[..., R], *args: Any, model: bool = False) -> R:
        """Wait for a worker, and for its answer. A `model` call needs every core, or a GPU."""
        if model:
            allow_gpu(self._device != "cpu")
        return function(*args)

    def map(self, function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        """The results in order, with only a few waiting at any time."""
        call = partial(self.call, function)
        return thread_map(call, items, self.width, ahead=self.width, wait=False)

    def close(self) -> None:
        """Stop at once, abandoning whatever still runs."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def start_workers(
    count: int | None = None, scheduler: str | None = None, device: str = "auto"
) -> Workers:
    """A Dask cluster, or else `count` processes: by default one a core, and with 0 none."""
    check_device(device)
    if ":" in device and (scheduler or count == 0):
        raise UsageError(f"--device {device} needs local workers; set CUDA_VISIBLE_DEVICES instead")
    if scheduler:
        from onrecord.system.cluster import Cluster

        return Cluster(scheduler, device)
    if count is not None and count < 0:
        raise UsageError(f"there cannot be {count} workers")
    if device != "auto":
        gpus_for(device)  # one that is not there is refused at once
    return Workers(device) if count == 0 else Processes(count or cores(), device)


class Processes(Workers):
    """Single-threaded processes for light work, and one for the models, or one for each GPU."""

    def __init__(self, count: int, device: str = "auto") -> None:
        super().__init__(device)
        self.width = 2 * count + 2
        self._processes: list[_Process] = []
        self._light = self._lane([dict.fromkeys(THREAD_LIMITS, "1")] * count)
        self._heavy: LifoQueue[_Process] | None = None
        self._opening = threading.Lock()

    def call(self, function: Callable[..., R], *args: Any, model: bool = False) -> R:
        request = pickle.dumps((function, *args))
        idle = self._model_lane() if model else self._light
        process = idle.get()
        try:
            with suppress(Crashed):  # the cause may lie outside, such as a moment without memory
                return process.call(request)
            return process.call(request)
        finally:
            idle.put(process)

    def close(self) -> None:
        for process in self._processes:
            process.close()

    def _model_lane(self) -> "LifoQueue[_Process]":
        with self._opening:  # only now, since asking for the GPUs can take a second
            if self._heavy is None:
                gpus = [""] if self._device == "cpu" else gpus_for(self._device)
                self._heavy = self._lane([{"CUDA_VISIBLE_DEVICES": gpu} for gpu in gpus] or [{}])
                self.width += 2 * (self._heavy.qsize() - 1)
            return self._heavy

    def _lane(self, environments: list[dict[str, str]]) -> "LifoQueue[_Process]":
        """Idle workers. The last one used is taken first, so that a small job starts only one."""
        idle: LifoQueue[_Process] = LifoQueue()
        for environment in environments:
            self._processes.append(_Process(environment))
            idle.put(self._processes[-1])
        return idle


class _Process:
    """One worker, started when first needed and again after a crash, which so fails one call only.

    Unlike `multiprocessing`, it never imports the user's script, and it ends with its parent.
    """

    def __init__(self, environment: dict[str, str]) -> None:
        self._environment = environment
        self._child: subprocess.Popen[bytes] | None = None
        self._closed = False
        self._changing = threading.Lock()

    def call(self, request: bytes) -> Any:
        child = self._running()
        assert child.stdin and child.stdout
        try:
            pickle.dump(request, child.stdin)
            child.stdin.flush()
            value, error = pickle.load(child.stdout)
        except (EOFError, OSError, ValueError, pickle.UnpicklingError):
            self._stop()
            raise Crashed from None
        if error:
            raise error
        return value

    def close(self) -> None:
        self._closed = True
        self._stop()

    def _running(self) -> subprocess.Popen[bytes]:
        with self._changing:
            if self._closed:
                raise OnrecordError("the work was stopped")
            self._child = self._child or subprocess.Popen(
                [sys.executable, "-P", "-c", "from onrecord.system.worker import serve; serve()"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)} | self._environment,
            )
            return self._child

    def _stop(self) -> None:
        with self._changing:
            if child := self._child:
                self._child = None
                with suppress(BrokenPipeError), child:
                    child.kill()
