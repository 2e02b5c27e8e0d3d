"""JSON in and out."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from fewest.core.errors import FewestError, LimitError, Location, ModelError


class WrittenFloat(float):
    """A number that remembers its spelling, since the value `3.10` is not `3.1`."""

    def __init__(self, text: str) -> None:
        self.text = text


def parse_json(
    text: str,
    file: str | None,
    error: type[FewestError] = ModelError,
    *,
    unique_keys: bool = True,
) -> Any:
    """The data in `text`. Faults are raised as `error`."""

    def without_duplicates(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        entries = dict(pairs)
        if len(entries) < len(pairs):
            key = Counter(key for key, _ in pairs).most_common(1)[0][0]
            raise error(f"Duplicate key '{key}' in a JSON object.", Location(file))
        return entries

    if not text.strip():
        raise error("The file is empty.", Location(file))
    try:
        return json.loads(
            text,
            object_pairs_hook=without_duplicates if unique_keys else None,
            parse_float=WrittenFloat,
        )
    except json.JSONDecodeError as fault:
        cause = f"Invalid JSON: {fault.msg.removesuffix(' at')}."
        if text.startswith(("//", "/*", "#"), fault.pos):
            cause += " JSON allows no comments."
        elif text[: fault.pos].rstrip().endswith(",") and text.startswith(("]", "}"), fault.pos):
            cause += " JSON allows no comma after the last item."
        raise error(cause, Location(file, fault.lineno, fault.colno)) from None
    except RecursionError:
        raise LimitError("The JSON is nested too deeply.", Location(file)) from None
    except ValueError:
        raise LimitError("A number in the JSON has too many digits.", Location(file)) from None


def json_chunks(data: Mapping[str, Any]) -> Iterator[str]:
    """An object with a line to each key, and to each item of a list, which may be a stream."""
    encode = json.JSONEncoder(ensure_ascii=False, default=str).encode
    yield "{"
    for index, (key, value) in enumerate(data.items()):
        yield f"{',' if index else ''}\n  {encode(key)}: "
        if isinstance(value, list | tuple | Iterator):
            before = "["
            for item in value:
                yield f"{before}\n    {encode(item)}"
                before = ","
            yield "[]" if before == "[" else "\n  ]"
        else:
            yield encode(value)
    yield "\n}\n"
