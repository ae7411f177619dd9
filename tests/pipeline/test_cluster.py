import ctypes
import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import fakes
import pytest

import onrecord
from onrecord.system.workers import Crashed, start_workers

dask = pytest.importorskip("dask")
distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def cluster():
    """A real scheduler, and two worker processes that are restarted when they die."""
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": "127.0.0.1:0"}
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 0}),
        distributed.LocalCluster(host="127.0.0.1", **options) as cluster,
    ):
        yield cluster


def test_the_result_equals_the_local_one_although_a_worker_is_killed(cluster, template, tmp_path):
    address, output = cluster.scheduler_address, tmp_path / "corpus"
    with ThreadPoolExecutor(1) as thread:
        building = thread.submit(fakes.build, template / "input", output, scheduler=address)
        while not (list(output.glob("cache/indexes/*")) or building.done()):
            time.sleep(0.01)
        assert not building.done()
        os.kill(cluster.workers[0].pid, signal.SIGKILL)
        corpus = building.result()
    assert not corpus.failures
    far = corpus.export("jsonl", tmp_path / "far.jsonl", all=True, scheduler=address)
    near = onrecord.export(
        template / "corpus", "jsonl", tmp_path / "near.jsonl", all=True, workers=0
    )
    assert far.read_bytes() == near.read_bytes()


def test_a_call_that_kills_every_worker_fails_alone(cluster):
    with start_workers(scheduler=cluster.scheduler_address) as workers:
        with pytest.raises(Crashed):
            workers.call(ctypes.string_at, 0)
        assert workers.call(abs, -1, model=True) == 1


@pytest.mark.parametrize("device", ["cuda", "auto"])
def test_model_steps_wait_for_a_gpu_job_that_is_still_queued(device):
    """With `auto`, the cluster object of this process says that one is to come."""

    def worker(**options):
        return {"cls": distributed.Worker, "options": {"nthreads": 1, **options}}

    def name():
        return distributed.get_worker().name

    gpu = worker(resources={"GPU": 1})
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    scheduler = {"cls": distributed.Scheduler, "options": options}
    queued = gpu if device == "auto" else None
    with (
        distributed.SpecCluster({"plain": worker()}, scheduler, queued) as cluster,
        start_workers(scheduler=cluster.scheduler_address, device=device) as workers,
        ThreadPoolExecutor(1) as thread,
    ):
        waiting = thread.submit(workers.call, name, model=True)
        assert workers.call(name) == workers.call(name) == "plain"
        assert not waiting.done()
        cluster.worker_spec["gpu"] = gpu
        cluster.sync(cluster._correct_state)
        assert waiting.result(60) == "gpu"
