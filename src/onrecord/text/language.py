"""A language: how its text is folded, what its words may sound like, and the file that says so."""

import re
import tomllib
import unicodedata
from functools import cache, cached_property, lru_cache
from hashlib import sha256
from itertools import islice, product
from pathlib import Path
from typing import Any

import msgspec
import regex

from onrecord.errors import BadInput, UsageError
from onrecord.text.grammar import Grammar
from onrecord.text.words import OKINA, Folding, Tidying, usual_form, word_pattern

MOST_READINGS = 24  # for a word, since each costs alignment time
MOST_PRINTED = 6  # of those
LONGEST = 40  # characters; anything longer is a code or a link, and is only folded

_UNSPACED = {"ja", "zh", "yue", "th", "lo", "km", "my", "bo"}
_RIGHT_TO_LEFT = {"he", "yi", "ar", "fa", "ur", "ps", "sd", "ug", "dv", "ckb"}
_OKINA = {"haw", "sm", "to", "ty", "rar", "rap", "mrq", "wls", "fud"}
_DOTLESS_I = {"tr", "az", "crh", "gag"}
_SAME = {"cmn": "zh", "hbs": "sr"}
_ROUND_NUMBERS = (*range(100), *range(100, 1001, 100))
_DIGIT = re.compile(r"\d")
_SPELLED = regex.compile(r"""[\p{L}\p{N}](?:[\p{L}\p{M}\p{N}\u200c'·-]|"(?=\p{Hebrew}))*""")
_UNIT = regex.compile(r"[\p{Sc}%‰°]")

FOLDER = Path(__file__).with_name("languages")

_TABLES = ("letters", "titles", "abbreviations", "cues")


class Description(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    """The keys are explained in docs/reference/languages.md."""

    extends: str = ""
    spaced: bool | None = None
    right_to_left: bool | None = None
    okina: bool | None = None
    fillers: list[str] | None = None
    thousands: list[str] | None = None
    joined: list[str] | None = None
    no_break: list[str] | None = None
    starters: str | None = None
    letters: dict[str, str] = {}
    titles: dict[str, str] = {}
    abbreviations: dict[str, str] = {}
    cues: dict[str, str] = {}
    rules: dict[str, dict[str, str]] = {}


class Language:
    """Made by `load_language`."""

    def __init__(self, code: str, description: Description) -> None:
        self.code, self._description = code, description
        self.digest = sha256(code.encode() + msgspec.json.encode(description)).hexdigest()[:16]
        self.spaced = _given(description.spaced, code not in _UNSPACED)
        self.right_to_left = _given(description.right_to_left, code in _RIGHT_TO_LEFT)
        self._okina = _given(description.okina, code in _OKINA)
        self._folding = Folding(description.letters, self._okina)
        self.titles, self.abbreviations = description.titles, description.abbreviations
        self._known = self.titles | self.abbreviations
        self._stems = {written.rstrip(".'") for written in self._known}
        self._grammar = Grammar(code, description.rules, self._known)
        self._cues = {name: re.compile(words) for name, words in description.cues.items()}
        self.starters = re.compile(description.starters or "(?!)")
        self.no_break = [regex.compile(pattern) for pattern in description.no_break or ()]
        signs = {written for written in self._known if len(written) == 1 and not written.isalnum()}
        self.word = word_pattern(description.joined or [], signs, self.spaced)

        self._fold_word = lru_cache(1 << 17)(self._folding.fold)
        self.tidy = lru_cache(1 << 15)(Tidying(description.letters).tidy)
        self.cue = lru_cache(1 << 15)(self._cue)
        self.settled = lru_cache(1 << 17)(self._settled)
        self.readings = lru_cache(1 << 15)(self._readings)
        self.say = lru_cache(1 << 14)(self._say)
        self.spoken = lru_cache(1 << 16)(self._spoken)
        self.fillers = frozenset(map(self.fold, description.fillers or ()))

    def __reduce__(self) -> tuple[object, ...]:
        """The description travels along, since another machine may lack the user's file."""
        return _restore, (self.code, msgspec.json.encode(self._description))

    def __repr__(self) -> str:
        return f"Language({self.code!r})"

    def fold(self, text: str) -> str:
        """The text as it is compared. Never shown, and never used for offsets."""
        return self._fold_word(text) if len(text) < LONGEST else self._folding.fold(text)

    def shortened(self, form: tuple[str, ...]) -> tuple[str, ...]:
        """The abbreviations that a recogniser may print for a word that is written in full.

        These are no readings: against audio, a `g` would stand in for an unspoken `godine`.
        """
        return tuple(short for short in self._shortenings.get(form[0], ()) if short not in form)

    def before_unit(self, word: str, form: tuple[str, ...], after: str) -> tuple[str, ...]:
        """An amount's sign is silent when the next word spells it out: `$5 million dollar`."""
        names = [name for sign in _UNIT.findall(word) for name in self._read("known", sign)]
        if self.fold(after) not in names:
            return form
        parts = (reading.rpartition(" ") for reading in form)
        return tuple(dict.fromkeys(a if a and b in names else a + gap + b for a, gap, b in parts))

    def known(self, written: str) -> str | None:
        """The key under which an abbreviation is listed: `Npr.` is found as `npr.`."""
        if written in self._known:
            return written
        any_case = written.endswith(".") or (written.istitle() and len(written) > 2)
        return written.lower() if any_case and written.lower() in self._known else None

    def _cue(self, word: str) -> str:
        """The name of the first cue that a neighbouring word fits."""
        folded = self.fold(word)
        return next((name for name, words in self._cues.items() if words.fullmatch(folded)), "")

    def _settled(self, word: str) -> tuple[str, ...] | None:
        """A word's readings, or None if they depend on its neighbours."""
        folded = self.fold(word)
        if len(word) > LONGEST:
            return (folded,) if folded else ()
        tidy = self.tidy(word)
        if tidy.isupper() or tidy in self._stems or folded in self._stems or _DIGIT.search(tidy):
            return None
        if len(tidy) > 1 and tidy.isalpha() and tidy[1:] == tidy[1:].lower():
            return (folded, *self._in_digits.get(folded, ())) if folded else ()
        return self.readings(tidy, "", "")

    def _readings(self, word: str, before: str, after: str) -> tuple[str, ...]:
        """Ways to say a tidy word between two cues, then the ways that recognisers print it."""
        itself = self.fold(word)
        spoken = self._read("context", f"{before}<{self.known(word) or word}>{after}")
        printed = [itself, itself.replace(" ", ""), *self._in_digits.get(itself, ())]
        if _DIGIT.search(word):
            printed += self._read("printed", word)[:MOST_PRINTED]
        return _in_order(spoken, printed)

    def _say(self, heard: str) -> tuple[str, ...]:
        """The readings of what a recogniser printed, such as `45 000`, `$12.5` or `npr`."""
        printed = self.tidy(heard)
        if len(printed) > LONGEST:
            return (self.fold(heard),)
        choices = []
        for word in self.word.findall(printed):
            dotted = word + "."
            ordinal = dotted in printed and word[-1].isdigit()
            word = dotted if ordinal or self.known(dotted) else word
            choices.append(self.readings(word, "", "") or ("",))
        found = [" ".join(filter(None, each)) for each in islice(product(*choices), MOST_READINGS)]
        found[1:1] = self._read("heard", printed)[:3]
        return _in_order(found, [self.fold(heard)])

    def _spoken(self, printed: str, reading: str) -> str:
        """A reading of a printed word, in small letters and spelled as the language does.

        Folding loses the apostrophe of `We're` and the ß of `dreißig`. This puts them back.
        """
        if printed.isalpha() and printed.lower() == reading and self.code not in _DOTLESS_I:
            return reading
        word, folded = self.tidy(printed), self.fold(reading)
        spellings = self._spelled(printed)
        if self.fold(printed) == folded:
            return " ".join(spellings)
        for each in (word, word + ".") if len(word) <= LONGEST else ():
            for said in self._grammar.read("context", f"<{self.known(each) or each}>"):
                spellings += self._spelled(said)
        parts = {self.fold(part): part for whole in spellings[::-1] for part in whole.split("-")}
        return " ".join(parts.get(part, part) for part in folded.split())

    def _spelled(self, text: str) -> list[str]:
        """The words of a text in small letters, with only the marks that their spelling has."""
        text = "\u200c".join(map(self.tidy, text.split("\u200c")))  # Persian spells with it
        text = "".join(map(usual_form, text)).replace("‘", "'")
        text = text.replace("'", OKINA) if self._okina else text
        text = text.replace("I", "ı") if self.code in _DOTLESS_I else text
        return _SPELLED.findall(unicodedata.normalize("NFC", text.replace("İ", "i").lower()))

    def _read(self, rule: str, text: str) -> list[str]:
        try:
            return [self._folding.fold(reading) for reading in self._grammar.read(rule, text)]
        except RecursionError:
            raise UsageError(
                f"the rules for {self.code} go round in a circle on {text!r}"
            ) from None

    @cached_property
    def _shortenings(self) -> dict[str, list[str]]:
        table: dict[str, list[str]] = {}
        for written in self._known:
            if (short := self.fold(written)) and not written.isupper():
                for spoken in self._read("known", written):
                    table.setdefault(spoken, []).append(short)
        return {spoken: list(dict.fromkeys(shorts)) for spoken, shorts in table.items()}

    @cached_property
    def _in_digits(self) -> dict[str, tuple[str, ...]]:
        """How recognisers print the numbers that are written as one word."""
        table: dict[str, tuple[str, ...]] = {}
        for number in map(str, _ROUND_NUMBERS):
            for kind in ("cardinal", "ordinal"):
                digits = self._read("printed", f"{kind} {number}")
                for spoken in self._read(kind, number) if digits else ():
                    table.setdefault(spoken, (digits[0],))
        for word in self._description.thousands or ():
            table[word] = (*table.get(word, ()), "000")
        return table


def load_language(code: str, file: Path | None = None) -> Language:
    """The language with this ISO 639 code. `file` adds a user's own rules to the built-in ones."""
    code = _standard(code)
    if file is None:
        return _built_in(code)
    try:
        return _restore(code, msgspec.json.encode(describe(code, Path(file))))
    except (ValueError, re.error, regex.error) as error:
        raise BadInput(file, f"not a language file: {error}") from error


@cache
def _built_in(code: str) -> Language:
    return _restore(code, msgspec.json.encode(describe(code, None)))


@cache
def _standard(code: str) -> str:
    import langcodes

    bare = re.split("[-_]", code.strip().lower())[0]
    if not langcodes.tag_is_valid(bare) or re.fullmatch("und|mul|mis|zxx|q[a-t][a-z]", bare):
        raise UsageError(f"{code!r} is not a language code; use one such as en, fi or hr")
    return _SAME.get(bare) or str(langcodes.get(bare).language)


@cache
def _restore(code: str, description: bytes) -> Language:
    return Language(code, msgspec.json.decode(description, type=Description))


def _given(value: bool | None, default: bool) -> bool:
    return default if value is None else value


def _in_order(spoken: list[str], printed: list[str]) -> tuple[str, ...]:
    printed = list(dict.fromkeys(printed))
    readings = dict.fromkeys(spoken[: MOST_READINGS - len(printed)] + printed)
    return tuple(sorted(filter(None, readings), key=_has_digits))


def _has_digits(reading: str) -> bool:
    return _DIGIT.search(reading) is not None


def describe(code: str, file: Path | None) -> Description:
    """The user's file over the language's own file, if any, over what all languages share."""
    common, own = FOLDER / "common.toml", FOLDER / f"{code}.toml"
    chain = [_read_file(path) for path in (file, own if own.exists() else None) if path]
    for layer in chain:  # grows as it is walked
        if layer.extends:
            base = FOLDER / f"{layer.extends}.toml"
            if base not in FOLDER.iterdir():
                raise BadInput(file, f"it extends {layer.extends!r}, which has no language file")
            chain.append(_read_file(base))
    merged = _read_file(common)
    for layer in reversed(chain):
        merged = _over(layer, merged)
    return merged


def _read_file(path: Path) -> Description:
    try:
        return msgspec.convert(tomllib.loads(path.read_text(encoding="utf-8-sig")), Description)
    except OSError as error:
        raise BadInput(path, error.strerror or "it cannot be read") from error
    except (ValueError, msgspec.ValidationError) as error:
        raise BadInput(path, f"not a language file: {error}") from error


def _over(top: Description, base: Description) -> Description:
    """Values replace those beneath. Tables are merged, with the upper entries first."""
    values: dict[str, Any] = msgspec.to_builtins(base) | msgspec.to_builtins(top)
    for table in _TABLES:
        values[table] = _merge(getattr(top, table), getattr(base, table))
    names = base.rules | top.rules
    values["rules"] = {n: _merge(top.rules.get(n, {}), base.rules.get(n, {})) for n in names}
    return Description(**values)


def _merge(top: dict[str, str], base: dict[str, str]) -> dict[str, str]:
    return top | base | top
