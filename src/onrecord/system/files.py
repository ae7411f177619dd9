"""Files that are either whole or absent."""

import hashlib
import io
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, TypeVar
from uuid import uuid4

import msgspec
import numpy as np

T = TypeVar("T")

DRAFT = ".draft-"  # starts the name of anything still being written
DIGEST_LENGTH = 24  # hexadecimal digits


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a free name beside `path`; the file or folder made there becomes `path` on success."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f"{DRAFT}{uuid4().hex}{path.suffix}")
    try:
        yield draft
        if draft.is_dir() and path.is_dir():
            earlier = path.replace(draft.with_name(f"{draft.name}.earlier"))
            draft.replace(path)
            remove(earlier)
        else:
            draft.replace(path)
    finally:
        remove(draft)


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def write(path: Path, content: bytes, *, durable: bool = False) -> None:
    """A `durable` file is whole even after a power cut, which costs a wait for the disk."""
    with atomic(path) as draft, draft.open("wb") as file:
        file.write(content)
        if durable:
            file.flush()
            os.fsync(file.fileno())


def printable(path: object) -> str:
    """A path as text that can be stored, even if its bytes are in no encoding."""
    return os.fsencode(str(path)).decode(errors="replace")


def save(path: Path, value: object) -> None:
    """Write dataclasses, plain values and arrays as MessagePack."""
    write(path, pack(value))


def load(path: Path, kind: type[T]) -> T:
    return msgspec.msgpack.decode(path.read_bytes(), type=kind, dec_hook=_unpack_array)


def pack(value: object) -> bytes:
    return msgspec.msgpack.encode(value, enc_hook=_pack_array)


def digest(*values: object) -> str:
    """A short name for these values, the same on every machine."""
    return hashlib.sha256(pack(values)).hexdigest()[:DIGEST_LENGTH]


@cache
def source_digest(*packages: str) -> str:
    """Changes with the code or the data of these packages or modules of ours."""
    home = Path(__file__).parents[1]
    found = sorted(
        path
        for name in packages
        for path in (*home.glob(name + ".py"), *home.glob(name + "/**/*.*"))
    )
    return digest([path.read_bytes() for path in found if "__pycache__" not in path.parts])


def _pack_array(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    buffer = io.BytesIO()
    np.save(buffer, value, allow_pickle=False)
    return buffer.getbuffer()


def _unpack_array(_: type, packed: bytes) -> np.ndarray:
    return np.load(io.BytesIO(packed), allow_pickle=False)
