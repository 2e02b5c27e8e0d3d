"""Whatever a file holds, a reader gives a usable model or one of Fewest's own errors."""

from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fewest import FewestError
from fewest.trees.constraints.cnf import encode
from tests.flat.readers import read_acts, read_casa, read_dimacs, read_pict, read_uvl

# A valid model for each reader, with a space wherever an edit may fall.
SAMPLES = {
    read_pict: (
        "A @ 2 : 1 , 0 , ~ inf \n B : x | y (2) , <A> \n $R : nan , 1e999 \n { A , B } @ 2 \n "
        'IF NOT [A] * - 2 < [$R] / [A] OR IsNegative( B) THEN [B] NOT IN { "x" , "1" } '
        'ELSE ( [B] LIKE "?" AND [A] % 2 = 0 ) ;'
    ),
    read_acts: (
        "[Parameter] \n a (int) : 0 , 2 \n b (boolean) : true , false \n c (enum) : x , y \n "
        '[Constraint] \n C1: ! b || c = "x" => ( a / a + - 1 > 0 ) = b && c != y \n '
        "[Relation] \n R : ( a , b , 2 ) \n [Test Set] \n a , c \n * , x"
    ),
    read_uvl: (
        "features \n\tR { abstract , w 2 } "
        "\n\t\t[1..2] \n\t\t\tA { w 1.5 , constraints [ A , B ] } "
        '\n\t\t\t"B" \nconstraints \n\t! ( A | B ) & true '
        "=> sum ( R , w ) / A . w > - 1 <=> B /* c */"
    ),
    read_dimacs: "c 1 A \n p cnf 2 2 \n 1 -2 0 \n 2 0",
    lambda text, file: read_casa("2 2 2 2", file, text): "2 \n 2 - 0 + 3 \n 1 - 1",
}


@pytest.mark.parametrize("read", SAMPLES, ids=lambda read: read.__name__)
@given(st.data())
def test_edited_models(read, data):
    words = SAMPLES[read].split(" ")
    assert read(SAMPLES[read], "m").rules
    replacements = st.sampled_from(["", *words]) | st.text(max_size=3)
    for _ in range(data.draw(st.integers(1, 3))):
        words[data.draw(st.integers(0, len(words) - 1))] = data.draw(replacements)
    with suppress(FewestError):
        encode(read(" ".join(words), "m"))
