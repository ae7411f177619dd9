"""What this machine has to work with."""

import ctypes
import os
import re
import sys
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from itertools import takewhile
from pathlib import Path

from onrecord.errors import UsageError
from onrecord.system.wording import count

CPU_ONLY = "this PyTorch was built without CUDA"

_gpu_allowed = True


def cores() -> int:
    usable = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    with suppress(OSError, ValueError):  # a container may see many more than its quota
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        return min(usable, -(-quota // period))
    return usable


def may_use_bfloat16() -> bool:
    """False where the environment holds the libraries to instructions that lack it."""
    onednn = os.environ.get("ONEDNN_MAX_CPU_ISA", os.environ.get("DNNL_MAX_CPU_ISA")) or "ALL"
    aten = os.environ.get("ATEN_CPU_CAPABILITY") or "avx512"
    allowed = re.search("ALL|DEFAULT|BF16|FP16|AMX|AVX10", onednn.upper())
    return bool(allowed) and aten.lower() not in ("default", "avx2")


def has_openvino() -> bool:
    return find_spec("openvino") is not None


def gpus() -> list[str]:
    """The CUDA devices that we may use, found without the seconds that importing PyTorch takes."""
    return [] if _torch_lacks_cuda() else _installed_gpus()


def gpus_for(device: str) -> list[str]:
    """Those of them that a `--device` means. Asking for one that is not there is an error."""
    if device in ("auto", "cpu"):
        return gpus() if device == "auto" else []
    found, number = gpus(), device.partition(":")[2]
    if not found:
        cause = CPU_ONLY if _torch_lacks_cuda() else "no CUDA driver shows a GPU"
        raise UsageError(f"--device {device}: {cause}")
    if number and int(number) >= len(found):
        raise UsageError(f"--device {device}: the GPUs here are 0 to {len(found) - 1}")
    return [found[int(number)]] if number else found


def check_device(device: str) -> None:
    if not re.fullmatch("auto|cpu|cuda(:[0-9]+)?", device):
        raise UsageError(f"there is no device {device!r}; there are auto, cpu, cuda and cuda:N")


def allow_gpu(allowed: bool) -> None:
    """Keep the models of this process off its GPU, or let them back on."""
    global _gpu_allowed
    _gpu_allowed = allowed


def has_gpu() -> bool:
    """Whether this process runs its models on a GPU."""
    return _gpu_allowed and _cuda_works()


def device_in_use(required: bool = False) -> str:
    """Where this process runs its models, in words, with the reason if a GPU stands idle."""
    if has_gpu():
        import torch

        return f"GPU ({torch.cuda.get_device_name()})"
    idle = CPU_ONLY if _torch_lacks_cuda() else "PyTorch cannot start CUDA; is the driver too old?"
    if required:
        raise UsageError(f"--device cuda: {idle}")
    where = f"CPU ({count(cores(), 'core')}{'' if has_openvino() else ', without OpenVINO'})"
    return f"{where}, since {idle}" if _gpu_allowed and _installed_gpus() else where


@cache
def _cuda_works() -> bool:
    if not gpus():
        return False
    import torch

    return torch.cuda.is_available()


def _torch_lacks_cuda() -> bool:
    from importlib import metadata

    return metadata.version("torch").endswith("+cpu")


def _installed_gpus() -> list[str]:
    """The driver itself is asked, since the loader finds it wherever PyTorch would."""
    if (visible := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        return list(takewhile(lambda name: name not in ("", "-1"), visible.split(",")))
    number = ctypes.c_int()
    with suppress(OSError):
        driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
        if driver.cuInit(0) == 0:
            driver.cuDeviceGetCount(ctypes.byref(number))
    return [str(index) for index in range(number.value)]
