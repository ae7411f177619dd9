"""A paragraph of running text, with what its formatting gives away."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Paragraph:
    text: str
    style: str = ""  # Word's name for it; titles of any format have "heading"
    underlined: bool = False
    centred: bool = False
    bookmarks: tuple[str, ...] = ()
    control: tuple[str, str] = ("", "")  # alias and tag of the Word content control around it
