"""What this machine has to work with."""

import os
import shutil
import subprocess
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path


def cores() -> int:
    usable = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    with suppress(OSError, ValueError):  # a container may see many more than its quota
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        return min(usable, -(-quota // period))
    return usable


def gpus() -> list[str]:
    """The CUDA devices that we may use, found without the seconds that importing PyTorch takes."""
    from ctypes.util import find_library
    from importlib import metadata

    if metadata.version("torch").endswith("+cpu"):
        return []
    if (visible := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        return [device for device in visible.split(",") if device not in ("", "-1")]
    if not shutil.which("nvidia-smi"):
        return ["0"] if find_library("cuda") or find_library("nvcuda") else []
    query = ["nvidia-smi", "--query-gpu=index", "--format=csv,noheader"]
    listed = subprocess.run(query, capture_output=True, text=True, check=False)
    return listed.stdout.split() if listed.returncode == 0 else []


@cache
def has_gpu() -> bool:
    """Whether this process can run PyTorch on one of `gpus()`."""
    if not gpus():
        return False
    import torch

    return torch.cuda.is_available()
