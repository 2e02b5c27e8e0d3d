"""The formats that a result can be written in. A writer is imported only when it is used."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any, Literal

from fewest.core.results import Result, Suite
from fewest.formats.files import Content, FilePath
from fewest.formats.format_names import for_writing

_SUITES = ("generate", "reduce")
_ALL_COMMANDS = ("generate", "check", "reduce", "diff")


@dataclass(frozen=True)
class OutputFormat:
    """`writer` names a function that makes `Content` from a result, or from its table."""

    name: str
    extensions: Sequence[str]
    writer: str
    takes: Literal["result", "table"] = "result"
    commands: Sequence[str] = _ALL_COMMANDS
    machines_only: bool = False

    def write(self, result: Result) -> Content:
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
    OutputFormat("steps", [], "formats.exports.step_csv:write_steps", commands=_SUITES),
    OutputFormat(
        "gherkin", [".feature"], "formats.exports.gherkin:write_gherkin", commands=_SUITES
    ),
    OutputFormat("github", [], "formats.exports.github_matrix:write_matrix", commands=_SUITES),
    OutputFormat("text", [".txt"], "formats.outputs:as_text"),
    OutputFormat(
        "paths",
        [".paths"],
        "formats.machines.suite_lines:write_lines",
        commands=_SUITES,
        machines_only=True,
    ),
)


def formats_for(command: str) -> list[OutputFormat]:
    return [each for each in OUTPUT_FORMATS if command in each.commands]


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

    return json_chunks(result.to_json())


def as_text(result: Result) -> Content:
    """A suite that was read from lines goes back to lines. Any other is TSV, which reads back."""
    from fewest.formats.tables.delimited import tsv_chunks

    if getattr(result, "lines", None) is not None:
        return output_format_for("reduce", "paths", "").write(result)
    return tsv_chunks(result.table()) if isinstance(result, Suite) else for_people(result)
