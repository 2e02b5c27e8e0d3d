"""The formats that a result can be written in. A writer is imported only when it is used."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any, Literal

from fewest.core.errors import UsageError
from fewest.core.results import JSON_FORMAT, Result, Suite
from fewest.formats.files import Content, FilePath
from fewest.formats.format_names import for_writing

_SUITES = ("generate", "reduce")
_NEEDS_STEPS = "The {} format is only for state machines."


@dataclass(frozen=True)
class OutputFormat:
    """`writer` names a function that makes `Content` from a result, or from its table."""

    name: str
    extensions: Sequence[str]
    writer: str
    takes: Literal["result", "table"] = "result"
    needs_suite: bool = False
    needs_steps: bool = False

    def require_steps(self, has_steps: bool) -> None:
        if self.needs_steps and not has_steps:
            raise UsageError(_NEEDS_STEPS.format(self.name))

    def write(self, result: Result) -> Content:
        if self.needs_suite and not isinstance(result, Suite):
            raise UsageError(f"The {self.name} format is only for what generate and reduce make.")
        given = result.table() if self.takes == "table" else result
        return self.load_writer()(given)

    def load_writer(self) -> Callable[[Any], Content]:
        writer: Callable[[Any], Content] = resolve_name(f"fewest.{self.writer}")
        return writer


OUTPUT_FORMATS = (
    OutputFormat("table", [], "formats.outputs:for_people"),
    OutputFormat("tsv", [".tsv", ".tab", ""], "formats.tables.delimited:tsv_chunks", "table"),
    OutputFormat("csv", [".csv"], "formats.tables.delimited:csv_chunks", "table"),
    OutputFormat("json", [".json"], "formats.outputs:as_json"),
    OutputFormat("markdown", [".md"], "formats.tables.markdown:markdown_chunks", "table"),
    OutputFormat("xlsx", [".xlsx"], "formats.tables.xlsx:xlsx_bytes", "table"),
    OutputFormat("html", [".html", ".htm"], "report.html:write_html"),
    OutputFormat("steps", [], "formats.exports.step_csv:write_steps", needs_suite=True),
    OutputFormat(
        "gherkin", [".feature"], "formats.exports.gherkin:write_gherkin", needs_suite=True
    ),
    OutputFormat("github", [], "formats.exports.github_matrix:write_matrix", needs_suite=True),
    OutputFormat("text", [".txt"], "formats.outputs:as_text"),
    OutputFormat(
        "paths",
        [".paths"],
        "formats.outputs:as_paths",
        needs_suite=True,
        needs_steps=True,
    ),
)


def formats_for(command: str) -> list[OutputFormat]:
    return [each for each in OUTPUT_FORMATS if command in _SUITES or not each.needs_suite]


def output_format_for(command: str, name: str | None, path: FilePath) -> OutputFormat:
    return for_writing(formats_for(command), name, path, f"{command} writes")


def for_people(result: Result, width: int | None = None) -> Iterator[str]:
    from fewest.formats.tables.terminal import printable, terminal_chunks

    prose = result.prose()
    if prose is None:
        yield from terminal_chunks(result.table(), width)
    elif prose:
        yield printable(prose).rstrip("\n") + "\n"


def as_json(result: Result) -> Iterator[str]:
    from fewest.formats.json_data import json_chunks

    return json_chunks({"format": JSON_FORMAT, **result.json_fields()})


def as_paths(suite: Suite) -> Iterator[str]:
    if (lines := suite.tests.lines()) is None:
        raise UsageError(_NEEDS_STEPS.format("paths"))
    return (f"{line}\n" for line in lines)


def as_text(result: Result) -> Content:
    """A suite that was read from lines goes back to lines. Any other is TSV, which reads back."""
    from fewest.formats.tables.delimited import tsv_chunks

    if not isinstance(result, Suite):
        return for_people(result)
    return as_paths(result) if result.tests.came_as_lines else tsv_chunks(result.table())
