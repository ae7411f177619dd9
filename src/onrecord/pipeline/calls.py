"""What a call to build asks for, given what the corpus remembers. Nothing is written yet."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec

from onrecord.errors import UsageError
from onrecord.listen.listener import with_defaults_for
from onrecord.pipeline.inputs import Inputs, StrPath, check_inputs, survey
from onrecord.readers import headings
from onrecord.settings import Settings, resolve
from onrecord.store.catalogue import FORMAT, Catalogue
from onrecord.store.folder import CATALOGUE, Store
from onrecord.text import load_language

CUTTING = ("unit", "filters")  # the settings whose change only cuts the clips again


@dataclass(frozen=True, slots=True)
class Call:
    inputs: Inputs
    output: Path  # as the user typed it
    before: Catalogue
    language: str
    settings: Settings
    relearn: bool = False

    @property
    def store(self) -> Store:
        return Store(self.output.absolute())

    @property
    def changes(self) -> dict[str, str]:
        """Each setting that differs from the corpus's, by its full name, in words."""
        if not self.before.language:
            return {}
        old, new = (dict(_flat(each)) for each in (self.before, self))
        return {
            name: f"{name.rpartition('.')[2]} from {_shown(old[name])} to {_shown(value)}"
            for name, value in new.items()
            if value != old[name]
        }


def prepare(
    given: StrPath | Iterable[StrPath],
    output: Path,
    language: str | None,
    recipe: StrPath | Settings | None,
    options: Mapping[str, Any],
    tables: tuple[StrPath | None, StrPath | None],
    *,
    relearn: bool,
) -> Call:
    """Options change the corpus's settings, and a recipe replaces them."""
    store = Store(output.absolute())
    store.check_ours()
    before = store.catalogue() if (store.root / CATALOGUE).exists() else Catalogue(FORMAT)
    settings = resolve(recipe or before.settings, options)
    listen = with_defaults_for(settings.listen, gpu=bool(before.settings.listen.large))
    settings = replace(settings, listen=listen)
    if not (language := language or before.language):
        raise UsageError("a new corpus needs its language, such as --language en")
    file = settings.language_file
    code = load_language(language, Path(file) if file else None).code
    if settings.speaker_pattern:
        headings.compiled(settings.speaker_pattern)
    inputs = survey(given, *tables, settings.mappings)
    check_inputs(inputs, adding=bool(before.language))
    return Call(inputs, output, before, code, settings, relearn)


def _flat(holder: Catalogue | Call) -> Iterator[tuple[str, object]]:
    yield "language", holder.language
    for name, value in msgspec.to_builtins(holder.settings).items():
        inner = {f"{name}.{n}": v for n, v in value.items()} if isinstance(value, dict) else None
        yield from (inner or {name: value}).items()


def _shown(value: object) -> str:
    if isinstance(value, list | tuple):
        value = ", ".join(value) or None
    if value is None:
        return "unset"
    return str(value).lower() if isinstance(value, bool) else str(value)
