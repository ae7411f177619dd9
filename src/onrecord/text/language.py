"""A language: how its text is folded and what its words may sound like."""

from functools import cache, lru_cache
from pathlib import Path

from onrecord.errors import UsageError
from onrecord.text.folding import Folding

_SR = dict(zip("абвгдђежзијклљмнњопрстћуфхцчџш", "a b v g d đ e ž z i j k l lj m n nj o p r s t ć u f h c č dž š".split(), strict=True))


class Language:
    def __init__(self, code: str) -> None:
        self.code, self.digest = code, "0"
        self.spaced = code not in {"ja", "zh", "yue", "th", "lo", "km", "my", "bo"}
        self.right_to_left = code in {"he", "yi", "ar", "fa", "ur", "ps", "sd"}
        self.fillers = frozenset({"uh", "um", "er", "erm", "eh", "ah", "hm", "hmm", "mm"})
        self._fold = lru_cache(1 << 18)(Folding(_SR if code == "sr" else {}).__call__)

    def __reduce__(self) -> tuple[object, ...]:
        return load_language, (self.code,)

    def fold(self, text: str) -> str:
        return self._fold(text)

    def say(self, word: str) -> tuple[str, ...]:
        from unicode_rbnf import RbnfEngine

        try:
            return self.fold(_engine(RbnfEngine, self.code).format_number(int(word)).text), word
        except ValueError:
            return (word,)


@cache
def _engine(kind, code):  # type: ignore[no-untyped-def]
    return kind.for_language(code)


@cache
def load_language(code: str, file: Path | None = None) -> Language:
    import langcodes

    if not langcodes.tag_is_valid(code) or not langcodes.get(code).language:
        raise UsageError(f"{code!r} is not a language code; use one such as en, fi or hr")
    return Language(str(langcodes.get(code).language))
