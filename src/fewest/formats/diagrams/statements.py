"""The statements that Mermaid and PlantUML share, as their scanners deliver them."""

from dataclasses import dataclass

from fewest.core.errors import Location

# A start as a link's source, an end as its target.
TERMINAL = "[*]"


@dataclass(frozen=True)
class StateStatement:
    """A state by itself. `declares` is for the `state` keyword, and `opens` for a `{` after it."""

    location: Location
    name: str
    stereotype: str = ""
    title: str = ""
    description: str = ""
    declares: bool = False
    opens: bool = False


@dataclass(frozen=True)
class TransitionStatement:
    location: Location
    source: str
    target: str
    label: str = ""


@dataclass(frozen=True)
class RegionDivider:
    """The line between two regions."""

    location: Location


@dataclass(frozen=True)
class BlockEnd:
    location: Location


DiagramStatement = StateStatement | TransitionStatement | RegionDivider | BlockEnd
