"""A mapping: the TOML file that says where a layout of XML, HTML or JSON has its speeches."""

import re
import tomllib
from collections.abc import Iterable, Iterator
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from onrecord.errors import UsageError

T = TypeVar("T")

BUILT_IN = Path(__file__).with_name("mappings")
ADVICE = "describe it in a mapping, and give that with --mapping (see docs/guide/mappings.md)"


class Pick(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The part of a path's text that a regular expression, or its first group, matches."""

    path: str
    pattern: str = ""


Paths = str | tuple[str, ...]  # all of them count
Value = str | Pick | tuple[str | Pick, ...]  # the first that gives any text counts


class Mapping(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The fields are described in docs/guide/mappings.md."""

    signature: str = ""
    speech: Paths = ()
    heading: Paths = ()
    text: Paths = "."
    topic: Paths = ()
    notes: Paths = ()
    skip: Paths = ()
    speaker: Value = ()
    id: Value = ()
    anonymous: str = ""
    remove: str = ""
    latest: dict[str, Paths] = {}
    meta: dict[str, Value] = {}
    transcript_meta: dict[str, Value] = {}

    @property
    def digest(self) -> Any:
        """What a step's key holds of it."""
        return msgspec.to_builtins(self)

    def is_signed(self, head: bytes) -> bool:
        return bool(re.search(self.signature.encode(), head, re.DOTALL))


def load_mappings(paths: Iterable[str | PathLike[str]]) -> list[Mapping]:
    """The user's. Whatever is wrong with one is said now, and not once for each record."""
    return [_checked(Path(path)) for path in paths]


def _checked(path: Path) -> Mapping:
    mapping = _parsed(path)
    if not mapping.speech and not mapping.heading:
        raise UsageError(f"{path}: a mapping needs `speech` or `heading`")
    if not mapping.speech and not all(map(is_absolute, each(mapping.text))):
        raise UsageError(f"{path}: with no `speech`, `text` must start with a slash, as //p does")
    from lxml import etree

    blank = etree.Element("blank")
    variables: dict[str, Any] = {name: [] for name in ("this", *mapping.latest)}
    for key, pick in _picks(mapping):
        try:
            re.compile(pick.pattern)
            compiled(pick.path)(blank, **variables)
        except re.error as error:
            cause = f"{pick.pattern!r} is not a regular expression ({error})"
            raise UsageError(f"{path}: `{key}`: {cause}") from error
        except etree.XPathError as error:
            cause = f"{pick.path!r} is not XPath ({error}); write steps as a/b, with no prefixes"
            raise UsageError(f"{path}: `{key}`: {cause}") from error
    return mapping


@cache
def built_in() -> dict[str, Mapping]:
    return {path.stem: _parsed(path) for path in sorted(BUILT_IN.glob("*.toml"))}


@cache
def compiled(path: str) -> Any:
    from lxml import etree

    regular_expressions = {"re": "http://exslt.org/regular-expressions"}
    return etree.XPath(path, namespaces=regular_expressions, smart_strings=False)


def each(given: T | tuple[T, ...]) -> tuple[T, ...]:
    return given if isinstance(given, tuple) else (given,)


def picks(value: Value) -> list[Pick]:
    alternatives = value if isinstance(value, tuple) else (value,)
    return [Pick(one) if isinstance(one, str) else one for one in alternatives]


def is_absolute(path: str) -> bool:
    return path.lstrip("( \n").startswith("/")


def _parsed(path: Path) -> Mapping:
    try:
        return msgspec.convert(tomllib.loads(path.read_text(encoding="utf-8-sig")), Mapping)
    except OSError as error:
        raise UsageError(f"{path}: cannot be read ({error.strerror})") from error
    except msgspec.ValidationError as error:
        keys = ", ".join(Mapping.__struct_fields__)
        raise UsageError(f"{path}: {error}; a mapping's keys are {keys}") from error
    except ValueError as error:
        raise UsageError(f"{path} cannot be read as TOML: {error}") from error


def _picks(mapping: Mapping) -> Iterator[tuple[str, Pick]]:
    for key, given in msgspec.structs.asdict(mapping).items():
        if key in ("signature", "anonymous", "remove"):
            yield key, Pick(".", given)
        else:
            for name, value in given.items() if isinstance(given, dict) else [(key, given)]:
                yield from ((name, pick) for pick in picks(value))
