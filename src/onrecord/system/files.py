"""Files that are either whole or absent."""

import hashlib
import io
import os
import re
import shutil
import tomllib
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

_LONG = r'"""(?:\\.|[^\\])*?"""'
_STRING = rf"(?P<string>{_LONG}|'{{3}}(?:\\.|[^\\])*?'{{3}}|\"(?:\\.|[^\\\"])*\"|'(?:\\.|[^\\'])*')"
_COMMENT = re.compile(rf"{_STRING}| *#[^\n]*", re.DOTALL)
_DOCSTRING = re.compile(rf"(?:\A|(?<=:)\n)\s*(?>{_LONG})(?=\n)|{_STRING}|\n(?=\n)", re.DOTALL)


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
    """Changes with the code or the data of these packages or modules of ours, not with comments."""
    home = Path(__file__).parents[1]
    found = []
    for name in packages:
        own = sorted([*home.glob(f"{name}.py"), *home.glob(f"{name}/**/*.*")])
        if not (own := [path for path in own if "__pycache__" not in path.parts]):
            raise LookupError(f"onrecord has no module or package {name}")
        found += own
    return digest(list(map(_essence, found)))


@cache
def _essence(path: Path) -> str:
    if path.suffix == ".py":
        return digest(bare_code(path.read_text("utf-8")))
    return digest(
        tomllib.loads(path.read_text("utf-8")) if path.suffix == ".toml" else path.read_bytes()
    )


def bare_code(source: str) -> str:
    """Python without its comments, docstrings and empty lines.

    A syntax tree would take thirty times as long, and differs between versions of Python.
    """
    for pattern in _COMMENT, _DOCSTRING:
        source = pattern.sub(lambda found: found["string"] or "", source)
    return source.strip()


def _pack_array(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    buffer = io.BytesIO()
    np.save(buffer, value, allow_pickle=False)
    return buffer.getbuffer()


def _unpack_array(_: type, packed: bytes) -> np.ndarray:
    return np.load(io.BytesIO(packed), allow_pickle=False)
