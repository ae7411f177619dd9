"""What each output of a CTC checkpoint spells, and which of MMS's vocabularies a language takes."""

import re
from typing import Any

from onrecord.errors import UsageError
from onrecord.listen.hub import configuration, locate, pretrained
from onrecord.text import Language

MARK = re.compile(r"<.+>|\[.+\]")  # such as <pad> and [UNK], which not every tokenizer declares


def choose_adapter(model: str, wanted: str | None, language: Language) -> str | None:
    """MMS has an adapter and a vocabulary for each language, by its code in ISO 639-3."""
    known = [name for name, x in configuration(model, "vocab.json").items() if isinstance(x, dict)]
    if wanted:
        if wanted not in known:
            raise UsageError(f"{model}: it has no adapter {wanted!r}")
        return wanted
    if not known:
        return None
    from langcodes import Language as Tag
    from langcodes import tag_is_valid

    def names(name: str) -> bool:
        return tag_is_valid(code := name.partition("-")[0]) and Tag.get(code).language == own

    def belongs(name: str) -> bool:  # as Swahili proper does to Swahili
        code = name.partition("-")[0]
        return tag_is_valid(code) and Tag.get(code).prefer_macrolanguage().language == own

    own = {"no": "nb", "tl": "fil"}.get(language.code, language.code)
    fitting = list(filter(names, known)) or list(filter(belongs, known))
    if len(fitting) == 1:
        return fitting[0]
    choices = fitting or (known if len(known) < 10 else [])
    raise UsageError(
        f"{model}: it has {'several adapters' if fitting else 'no adapter'} for "
        f"{language.code!r}. Name one with --set adapter={'|'.join(choices) or 'CODE'}"
    )


def spellings(model: str, adapter: str | None, language: Language) -> dict[int, str]:
    """Each output's letters, folded, after a space if they start a word. Marks spell nothing."""
    stated, config = configuration(model, "tokenizer_config.json"), configuration(model)
    stated |= configuration(model, "special_tokens_map.json")
    silent = {_content(token) for name, token in stated.items() if name.endswith("_token")}
    separator = _content(stated.get("word_delimiter_token")) or "|"
    blank = None if adapter else config.get("blank_token_id", config.get("pad_token_id"))

    def spelled(label: int, token: str) -> str:
        if token in (separator, " "):
            return " "
        if label == blank or token in silent or MARK.fullmatch(token):
            return ""
        return " " * token.startswith(("▁", " ")) + language.fold(token.strip("▁ "))

    return {label: spelled(label, token) for token, label in _tokens(model, adapter)}


def _tokens(model: str, adapter: str | None) -> list[tuple[str, int]]:
    from tokenizers import Tokenizer, decoders

    if (path := locate(model) / "tokenizer.json").is_file() and not adapter:
        tokenizer = Tokenizer.from_file(str(path))
        found = tokenizer.get_vocab().items()
        if isinstance(decoder := tokenizer.decoder, decoders.ByteLevel):
            return [(decoder.decode([token]), label) for token, label in found]
        if isinstance(decoder, decoders.WordPiece):
            return [(_opening(token, decoder.prefix), label) for token, label in found]
        return list(found)
    if vocabulary := configuration(model, "vocab.json"):
        if adapter:
            return list(vocabulary[adapter].items())
        return list((configuration(model, "added_tokens.json") | vocabulary).items())
    return list(pretrained("AutoTokenizer", model).get_vocab().items())


def _opening(token: str, prefix: str) -> str:
    """WordPiece marks the pieces that go on with a word, and not those that start one."""
    goes_on = token.startswith(prefix) or MARK.fullmatch(token)
    return token.removeprefix(prefix) if goes_on else f" {token}"


def _content(token: Any) -> str | None:
    token = token.get("content") if isinstance(token, dict) else token
    return token if isinstance(token, str) else None
