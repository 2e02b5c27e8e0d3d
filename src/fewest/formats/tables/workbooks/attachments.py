"""Moves what is attached to a sheet's cells: links, comments, rules, filters, charts and names."""

import html
import re
from collections.abc import Sequence
from typing import NamedTuple
from xml.dom.minidom import Document, Element

from fewest.formats.tables.workbooks.package import (
    Package,
    add,
    children,
    detach,
    find,
    set_text,
    text_of,
)
from fewest.formats.tables.workbooks.references import Area, RowMoves, area_of, text_of_area

_FORMULAS = ("f", "formula", "formula1", "formula2", "definedName", "calculatedColumnFormula")
_RULES = ("conditionalFormatting", "dataValidation")
_FILTERS = ("table", "autoFilter")
# Lists that may not be empty.
_LISTS = ("hyperlinks", "mergeCells", "dataValidations", "conditionalFormattings", "ignoredErrors")
_SHAPE = re.compile(rb"<(\w+:)shape\s.*?</\1shape>", re.DOTALL)
_SHAPE_ROW = re.compile(rb"(<\w+:Row>\s*)(\d+)")


class Growth(NamedTuple):
    """The suite's header and rows before the edit, its last row after it, and its new columns."""

    before: Area
    bottom: int
    columns: Sequence[str]


def follow(document: Document, home: str, moves: RowMoves, growth: Growth) -> None:
    """Update every reference in a part that belongs to the sheet `home`."""
    for element in find(document, "*"):
        name = element.localName
        if name in _FORMULAS and not children(element) and (text := text_of(element)):
            is_rule = name != "definedName" and bool(home)
            set_text(element, moves.formula(text, home, is_rule=is_rule))
        if name == "hyperlink" and (place := element.getAttribute("location")):
            element.setAttribute("location", moves.formula(place, home, is_rule=True))
        sheet = element.getAttribute("sheet") if name == "worksheetSource" else home
        if sheet.casefold() == moves.sheet and name not in ("selection", "dimension"):
            _follow_areas(element, moves, growth)
    for name in (*_LISTS, "ext", "extLst"):
        for element in find(document, name):
            if element.hasAttribute("count"):
                element.setAttribute("count", str(len(children(element))))
            is_drawing = element.hasAttribute("cx")
            if home and not children(element) and not is_drawing:
                detach(element)


def _follow_areas(element: Element, moves: RowMoves, growth: Growth) -> None:
    is_listed = element.localName == "sqref"
    key = "sqref" if element.hasAttribute("sqref") else "ref"
    if not (text := text_of(element) if is_listed else element.getAttribute(key)):
        return
    owner = element.parentNode if is_listed else element
    assert isinstance(owner, Element)
    old = list(map(area_of, text.split()))
    new = [moved for area in old if (moved := _moved(owner, area, moves, growth))]
    if not new or (owner.localName == "mergeCell" and ":" not in text_of_area(new[0])):
        detach(owner)
    elif new != old and is_listed:
        set_text(element, " ".join(map(text_of_area, new)))
    elif new != old:
        element.setAttribute(key, " ".join(map(text_of_area, new)))
    if owner.localName == "table" and new and new[0].right > old[0].right:
        _add_columns(find(owner, "tableColumns")[0], growth.columns)


def _moved(owner: Element, area: Area, moves: RowMoves, growth: Growth) -> Area | None:
    """Rules and filters that spanned all the tests take in the new ones."""
    moved, before = moves.area(area), growth.before
    spans_tests = area.top <= before.top + 1 and area.bottom >= before.bottom
    if spans_tests and owner.localName in (*_RULES, *_FILTERS, "worksheetSource"):
        top = moves.row(area.top)
        bottom = max(moved.bottom if moved else 0, growth.bottom, moves.row(before.top) + 1)
        moved = area._replace(top=top, bottom=bottom)
        if owner.localName in _FILTERS and area.right == before.right:
            # Otherwise sorting would part the new columns from their rows.
            moved = moved._replace(right=area.right + len(growth.columns))
    return moved


def _add_columns(listed: Element, names: Sequence[str]) -> None:
    last = max(int(each.getAttribute("id")) for each in children(listed))
    for number, name in enumerate(names, last + 1):
        add(listed, f'<tableColumn id="{number}" name="{html.escape(name)}"/>')
    listed.setAttribute("count", str(len(children(listed))))


def follow_in_package(package: Package, home: str, moves: RowMoves, growth: Growth) -> None:
    """Update the parts other than sheets. `home` is the part of the suite's sheet."""
    for part in package.related(home, "comments", "threadedComment", "table"):
        with package.editing(part) as document:
            follow(document, moves.sheet, moves, growth)
    others = (name for name in package.parts if re.search(r"/(chart|pivotCacheDef)\w*\.xml$", name))
    for part in [package.workbook, *others]:
        with package.editing(part) as document:
            follow(document, "", moves, growth)
    if not moves:
        return
    # Pictures and the boxes of comments count rows from 0.
    for part in package.related(home, "drawing"):
        with package.editing(part) as document:
            for anchor in find(document, "from"):
                rows = (
                    find(anchor.parentNode, "row") if isinstance(anchor.parentNode, Element) else []
                )
                numbers = [int(text_of(row)) + 1 for row in rows]
                for row, number in zip(rows, numbers, strict=True):
                    set_text(row, str(number - 1 + moves.row(numbers[0]) - numbers[0]))
    for part in package.related(home, "vmlDrawing"):
        # These parts need not be well-formed XML.
        package.parts[part] = _SHAPE.sub(lambda s: _moved_shape(s[0], moves), package.parts[part])


def _moved_shape(shape: bytes, moves: RowMoves) -> bytes:
    if (found := _SHAPE_ROW.search(shape)) is None:
        return shape
    row = int(found[2]) + 1
    return (
        b""
        if row in moves.deleted
        else shape.replace(found[0], b"%s%d" % (found[1], moves.row(row) - 1))
    )
