"""Reads Word documents as they stand with every tracked change accepted."""

import itertools
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from mistream import InputError, Skipped, Source
from mistream.contract import Record
from mistream_plugins.readers.document import Block, read_document
from mistream_plugins.readers.office import DAMAGED, holds, unpack

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

_MAIN = re.compile(r"word/document\d?\.xml")
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_UNSEEN = frozenset({"del", "moveFrom", "pPr", "rPr", "Fallback"})
_HEADING = re.compile(r"heading\d|title|subtitle", re.IGNORECASE)
_LONGEST_HEADING = 80  # Longer text in a heading's style is speech that was formatted by mistake.


def recognises(source: Source) -> bool:
    return holds(source, "word/document") or (source.suffix == ".docx" and not holds(source, "xl/workbook"))


def _name(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def _find(element: Element, *names: str) -> Iterator[Element]:
    """The outermost elements with these names, through content controls, links and insertions."""
    for child in element:
        if _name(child) in names:
            yield child
        elif _name(child) not in _UNSEEN:
            yield from _find(child, *names)


def _text(paragraph: Element) -> str:
    parts = _find(paragraph, "t", "txbxContent", *_CHARACTERS)
    return "".join((part.text or "") if _name(part) == "t" else _CHARACTERS.get(_name(part), "") for part in parts)


def _is_heading(paragraph: Element) -> bool:
    style = paragraph.find("{*}pPr/{*}pStyle")
    return style is not None and any(map(_HEADING.fullmatch, style.attrib.values()))


def _cells(row: Element) -> Iterator[str]:
    for cell in _find(row, "tc"):
        yield "\n".join(filter(None, (_text(paragraph).strip() for paragraph in _find(cell, "p"))))
        span = cell.find("{*}tcPr/{*}gridSpan")
        width = "".join(span.attrib.values()) if span is not None else ""
        yield from [""] * (int(width) - 1 if width.isdecimal() and len(width) < 3 else 0)


def _blocks(body: Element) -> Iterator[Block]:
    numbers = itertools.count(1)  # of paragraphs and rows, since a document has no fixed lines
    for element in _find(body, "p", "tbl"):
        if _name(element) == "tbl":
            yield [(next(numbers), list(_cells(row))) for row in _find(element, "tr")]
            continue
        number, text = next(numbers), _text(element)
        if text.strip() and len(text) <= _LONGEST_HEADING and _is_heading(element):
            text = f"# {text.strip()}"
        yield from ((number, line) for line in text.split("\n"))
        if "-->" in text:
            yield number, ""  # A cue ends with its paragraph.


def read(source: Source) -> list[Record | Skipped]:
    from defusedxml.ElementTree import ParseError, fromstring

    try:
        body = fromstring(next(iter(unpack(source, _MAIN.fullmatch).values()), b""), forbid_dtd=True)
        blocks = list(_blocks(body))
        boxes = [Skipped("text box") for box in _find(body, "txbxContent") if "".join(box.itertext()).strip()]
    except ParseError, ValueError, LookupError, RecursionError:
        raise InputError(DAMAGED) from None
    return [*boxes, *read_document(blocks, source)]
