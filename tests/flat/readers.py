"""Each format read from text, through a file of the given name."""

import fewest
from tests.support import saved


def read_pict(text, name="model"):
    return fewest.load(saved(text, name), from_format="pict")


def read_acts(text, name="model"):
    return fewest.load(saved(text, name), from_format="acts")


def read_uvl(text, name="model"):
    return fewest.load(saved(text, name), from_format="uvl")


def read_dimacs(text, name="model"):
    return fewest.load(saved(text, name), from_format="dimacs")


def read_casa(text, name, constraints):
    further = [saved(constraints, "c")]
    return fewest.load(saved(text, name), from_format="casa", with_files=further)
