import ctypes
import os
import subprocess
import sys

import pytest

from onrecord.errors import BadInput
from onrecord.system.machine import gpus
from onrecord.system.workers import Crashed, start_workers


@pytest.fixture(scope="module")
def pool():
    with start_workers(2) as workers:
        yield workers


@pytest.mark.parametrize("count", [0, 2])
def test_map_keeps_the_order(count):
    with start_workers(count) as workers:
        assert list(workers.map(abs, range(0, -50, -1))) == list(range(50))


def test_a_native_crash_fails_one_call(pool):
    with pytest.raises(Crashed):
        pool.call(ctypes.string_at, 0)
    assert pool.call(abs, -1) == 1


def test_a_hang_in_native_code_fails_one_call(pool):
    hang = "import re, onrecord.system.worker as w; w.watch(0.1); re.match('(a*)*b', 'a' * 99)"
    with pytest.raises(Crashed):
        pool.call(exec, hang)
    assert pool.call(abs, -1) == 1


def test_errors_arrive_as_they_were_raised(pool):
    with pytest.raises(BadInput, match="a: b"):
        pool.call(exec, "import onrecord; raise onrecord.BadInput('a', 'b')")


def test_printing_does_not_disturb_the_answers(pool):
    assert pool.call(os.write, 1, b"\n") == 1


def test_models_have_one_process_for_each_gpu(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3,5")
    monkeypatch.setattr("importlib.metadata.version", lambda _: "2.0+cu130")
    assert gpus() == ["3", "5"]
    with start_workers(1) as workers:
        assert workers.call(os.getenv, "CUDA_VISIBLE_DEVICES", model=True) in ("3", "5")
        assert workers.call(os.getpid, model=True) != workers.call(os.getpid)


def test_a_script_needs_no_main_guard(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "from onrecord.system.workers import start_workers\n"
        "with start_workers(1) as pool:\n"
        "    print(pool.call(abs, -7))\n"
    )
    assert subprocess.check_output([sys.executable, script]) == b"7\n"
