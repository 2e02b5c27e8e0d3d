"""A model that has no earlier version, since it was added after the revision to compare with."""

from dataclasses import dataclass


@dataclass(frozen=True)
class NewSince:
    """Stands in for the earlier version."""

    revision: str

    @property
    def remark(self) -> str:
        return f"The model is new since '{self.revision}', so all of it is to be tested."
