"""Reads plain text and Markdown."""

import itertools
import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

from mistream import Skipped, Source
from mistream.contract import Record
from mistream_plugins.marks import blank_marks
from mistream_plugins.readers.captions import Line
from mistream_plugins.readers.document import Block, read_document

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

MARKDOWN_SUFFIXES = (".md", ".markdown")
_NOT_TEXT = re.compile(r"%PDF|\{\\rtf|\s*<(?:!doctype|html|\?xml)", re.IGNORECASE)
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19]")
_BOLD_START = re.compile(r"^\W{0,4}\*\*\S", re.MULTILINE)
_PREFIX = re.compile(r"\s*(?:> ?)*(?:[-*+] +)?(#{1,6} +)?")
_INLINE = re.compile(r"[*_`\\&~]|\]\(")
_EMPHASIS = re.compile(r"(?<!\*)\*\w[\w ]{0,40}\*(?!\*)")
_HIDDEN = re.compile(r"\A---\n(?:[\w -].*\n){1,60}?---\n|<!--(?:[^-]|-(?!->)){0,2000}+-->|^```.*", re.MULTILINE)
_RULE_ROW = re.compile(r"[\s|:-]+")
_BAR = re.compile(r"(?<!\\)\|")
_LONGEST_MARKED_UP = 20_000  # characters; the parser slows down on long runs of unpaired marks


def is_text(source: Source) -> bool:
    head = source.text[:20_000]
    return not _NOT_TEXT.match(head) and len(_CONTROL.findall(head)) <= 1 + len(head) / 100


def is_markdown(source: Source) -> bool:
    head = source.text[:20_000]
    return is_text(source) and (source.suffix in MARKDOWN_SUFFIXES or len(_BOLD_START.findall(head)) > 1)


@cache
def _parser() -> MarkdownIt:
    from markdown_it import MarkdownIt

    return MarkdownIt("zero").enable(["backticks", "emphasis", "entity", "escape", "link"])


def _plain(text: str) -> str:
    if not _INLINE.search(text):
        return text
    if len(text) > _LONGEST_MARKED_UP:
        return text.replace("**", "")
    # *laughs* is a transcriber's mark, and *really* is emphasis.
    text = _EMPHASIS.sub(
        lambda found: found[0] if blank_marks(found[0]).strip() else found[0].replace("*", r"\*"), text
    )
    text = re.sub(r"^(\*\*|__)([^*]{1,80}?:) ?\1", r"\2 ", text)  # **Dana:**Hello is bold to people, if not to parsers.
    return "".join(token.content for inline in _parser().parseInline(text) for token in inline.children or ())


def _blocks(lines: list[Line], markdown: bool) -> Iterator[Block]:
    for has_bars, group in itertools.groupby(lines, key=lambda line: "|" in line[1]):
        run = list(group)
        if has_bars and len(run) > 2 and (not markdown or any(_RULE_ROW.fullmatch(line) for _, line in run[:2])):
            yield [
                (number, [_plain(cell.strip()).replace("<br>", " ") for cell in _BAR.split(line.strip().strip("|"))])
                for number, line in run
                if not _RULE_ROW.fullmatch(line)
            ]
            continue
        for number, line in run:
            if markdown and (prefix := _PREFIX.match(line)) and not _RULE_ROW.fullmatch(line):
                line = ("# " if prefix[1] else "") + _plain(line[prefix.end() :].removesuffix("\\"))
            yield number, line


def read_markdown(source: Source) -> list[Record | Skipped]:
    text, hidden = _HIDDEN.subn(lambda found: "\n" * found[0].count("\n"), source.text)
    blocks = list(_blocks(list(enumerate(text.split("\n"), 1)), markdown=True))
    return [*[Skipped("front matter, comment or fence")] * hidden, *read_document(blocks, source)]


def read_text(source: Source) -> list[Record | Skipped]:
    lines = list(enumerate(source.text.split("\n"), 1))
    barred = sum(len(_BAR.findall(line)) > 0 and ": " not in line.partition("|")[0] for _, line in lines)
    is_table = barred * 2 > sum(bool(line.strip()) for _, line in lines)
    return read_document(list(_blocks(lines, markdown=False)) if is_table else lines, source)
