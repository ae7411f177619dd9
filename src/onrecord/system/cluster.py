"""Workers on a Dask cluster. Only calls and small answers travel: the folders are shared."""

import re
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib import metadata
from typing import Any, TypeVar
from uuid import uuid4

from onrecord.errors import OnrecordError, UsageError
from onrecord.system.machine import allow_gpu
from onrecord.system.worker import work
from onrecord.system.workers import Crashed, Workers

R = TypeVar("R")

CONNECT_SECONDS = 10
LEAST_WIDTH = 128  # workers may still be waiting in a queue when a build starts

_alone = threading.Lock()  # models and the watchdog belong to a process, not to a thread


class Cluster(Workers):
    def __init__(self, address: str, device: str = "auto") -> None:
        super().__init__(device)
        try:
            from distributed import Client
        except ImportError as error:
            raise UsageError("a scheduler needs Dask: pip install 'onrecord[cluster]'") from error
        try:
            self._client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise UsageError(f"no Dask scheduler answers at {address}") from error
        self.width = max(2 * len(self._client.nthreads()), LEAST_WIDTH)
        self._on_gpus = device == "cuda" or (device == "auto" and self._gpus_are_queued())

    def device(self) -> str:
        self._client.wait_for_workers(1)
        found = f"{super().device()} on the cluster"
        unasked = self._device == "auto" and not self._on_gpus
        return f"{found}; to wait for queued GPU jobs, give --device cuda" if unasked else found

    def call(self, function: Callable[..., R], *args: Any, model: bool = False) -> R:
        from distributed import KilledWorker
        from distributed.client import FutureCancelledError

        call = _Call(function, args, gpu=self._device != "cpu")
        needs = {"GPU": 1} if model and self._waits_for_gpus() else None
        try:
            for _ in range(2):  # Dask also blames the calls that only waited at a dying worker
                with suppress(KilledWorker):
                    return self._client.submit(call, key=uuid4().hex, resources=needs).result()
        except FutureCancelledError as error:
            raise OnrecordError(f"the cluster gave up the work ({error.reason})") from error
        raise Crashed

    def close(self) -> None:
        self._client.close()

    def _waits_for_gpus(self) -> bool:
        """Once one has joined, it stays so: a job that ends is followed by another in the queue."""
        if self._device == "auto" and not self._on_gpus:
            workers = self._client.scheduler_info(n_workers=-1)["workers"].values()
            self._on_gpus |= any(worker["resources"].get("GPU") for worker in workers)
        return self._on_gpus

    def _gpus_are_queued(self) -> bool:
        """A scheduler knows nothing of queued jobs, but the object that submitted them does."""
        from distributed import SpecCluster

        address = self._client.scheduler_info()["address"]
        return any(
            re.search(r"GPU\W{1,3}[1-9]", repr([cluster.new_spec, cluster.worker_spec]))
            for cluster in list(getattr(SpecCluster, "_instances", ()))
            if cluster.scheduler_address == address
        )


class _Call:
    """Hides the arguments from Dask, which would search them for tasks of its own."""

    def __init__(self, function: Callable[..., Any], args: tuple[Any, ...], gpu: bool) -> None:
        self._gpu = gpu
        self._function, self._args, self._release = function, args, _release()

    def __call__(self) -> Any:
        if _release() != self._release:
            raise UsageError(f"a worker has onrecord {_release()}, and this is {self._release}")
        with _alone:
            allow_gpu(self._gpu)
            return work(self._function, *self._args)


@cache
def _release() -> str:
    return metadata.version("onrecord")
