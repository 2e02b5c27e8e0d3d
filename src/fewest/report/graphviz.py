"""Lays out a graph as SVG that fits a page."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from fewest.core.graph import Graph
from fewest.formats.diagrams.dot import write_dot

# The room that a picture has, in points, and how far it may shrink with its labels still legible.
ROOM = 600, 520
LEGIBLE = 0.75


def best_svg(graphs: Iterable[Graph]) -> str:
    """The first graph that is legible downwards or across, or else the one that shrinks least.

    It is empty if Graphviz is not installed.
    """
    try:
        import pygraphviz
    except ImportError:
        return ""
    laid_out = []
    for dot in map(write_dot, graphs):
        for direction in "TB", "LR":
            graph = pygraphviz.AGraph(string=dot)
            graph.graph_attr.update(
                rankdir=direction, bgcolor="transparent", nodesep=0.25, ranksep=0.3, nslimit=4
            )
            with _without_stderr():
                laid_out.append(_element(graph.draw(format="svg", prog="dot").decode()))
            if _scale(laid_out[-1]) >= LEGIBLE:
                return laid_out[-1]
    return max(laid_out, key=_scale)


def _element(document: str) -> str:
    # Graphviz titles each element with its name in the DOT file, which browsers show on hover.
    return re.sub(r"<title>[^<]*</title>|<!--.*?-->", "", document[document.index("<svg") :])


def _scale(svg: str) -> float:
    size = re.findall(r'"(\d+)pt"', svg[: svg.index(">")])
    return min(room / int(length) for room, length in zip(ROOM, size, strict=True))


@contextmanager
def _without_stderr() -> Iterator[None]:
    """The Fontconfig inside the wheel complains of each setting of the system's that is newer."""
    saved = os.dup(2)
    try:
        with open(os.devnull, "w") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)
