"""One grammar for the guards and actions of diagrams: what C, JavaScript and JEXL share.

The result keeps the source's meaning of `/`, `%` and truth. `translation` settles those once
the types are known.
"""

import re
from functools import cache
from itertools import pairwise
from typing import Any

from lark import Lark, Token, Tree, UnexpectedInput
from lark.exceptions import VisitError
from lark.visitors import Transformer_NonRecursive, v_args

from fewest.core.errors import LimitError, Location, ModelError
from fewest.machines.language.expressions import (
    FALSE,
    TRUE,
    Expression,
    Literal,
    Operation,
    Variable,
    all_of,
)
from fewest.machines.language.rewriting import MAX_TERM_DEPTH, check_size, operation
from fewest.machines.language.values import MAX_NUMBER, number_literal
from fewest.machines.statecharts.chart import Assign, Branch, Code, Emit
from fewest.machines.statecharts.vocabulary import CALL, NULL

MAX_SCRIPT_LENGTH = 20_000

_GRAMMAR = r"""
guard: expression ";"?
block: (statement | ";" | ",")*

?statement: ("var" | "let" | "const")? NAME ("=" | ":=") expression -> assign
    | NAME UPDATE expression -> update
    | NAME STEP -> step
    | STEP NAME -> step
    | NAME "(" arguments ")" -> emit
    | "if" "(" expression ")" body ("else" body)? -> branch
    | "{" block "}"
?body: statement ";"?

?expression: either | either "?" expression ":" expression -> conditional
?either: both (("||" | "or" | "OR") both)*
?both: denial (("&&" | "and" | "AND") denial)*
?denial: equality | ("not" | "NOT") denial -> deny
!?equality: order | equality ("==" | "!=" | "===" | "!==" | "eq" | "ne" | "≠") order -> binary
!?order: sum (("<" | "<=" | ">" | ">=" | "lt" | "le" | "gt" | "ge" | "≤" | "≥") sum)*
!?sum: product | sum ("+" | "-") product -> binary
!?product: unary | product ("*" | "/" | "%" | "div" | "mod") unary -> binary
?unary: atom | "!" unary -> deny | "-" unary -> minus | "+" unary
?atom: NUMBER -> number
    | STRING -> string
    | NAME -> name
    | NAME "(" arguments ")" -> apply
    | "typeof" NAME -> type_of
    | "(" expression ")"
arguments: (expression ("," expression)*)?

UPDATE.2: /[-+*\/%]=/
STEP.2: "++" | "--"
NAME: /(?:[^\W\d]|\$)[\w$]*(?:(?:\.|->|::)[^\W\d][\w$]*)*/
NUMBER: /(?:0[xX][0-9a-fA-F]+|0[bB][01]+|(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?[fF]?)[uUlL]*(?!\w)/
STRING: /"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'/
COMMENT.3: /\/\*(?s:.*?)\*\/|(?<![^;{}\n])[ \t]*\/\/[^\n]*/
%ignore COMMENT
%ignore /\s/
"""  # noqa: E501

_SYNONYMS = {"===": "==", "!==": "!=", "≠": "!=", "≤": "<=", "≥": ">=", "div": "/", "mod": "%"}
_SYNONYMS |= {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
_LITERALS: dict[str, Expression] = {"true": TRUE, "false": FALSE, "null": NULL, "undefined": NULL}
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "0": "\0"}
_OWNER = re.compile(r"^(?:(?:this|self|sm)(?:\.|->))?(?:vars\.)?")
# These would otherwise be read as outputs.
_CONTROL_WORDS = frozenset({"while", "for", "switch", "function", "return", "catch"})


def parse_expression(text: str, location: Location) -> Expression:
    term: Expression = _parse(text, "guard", location)
    return check_size(term, location)


def parse_code(text: str, location: Location) -> Code:
    code: Code = _parse(text, "block", location)
    return code


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr", lexer="basic", start=["guard", "block"])


def _parse(text: str, start: str, location: Location) -> Any:
    if len(text) > MAX_SCRIPT_LENGTH:
        raise LimitError(f"This code is longer than {MAX_SCRIPT_LENGTH:,} characters.", location)
    try:
        tree = _parser().parse(text, start=start)
    except UnexpectedInput as error:
        rest = text[error.pos_in_stream or 0 :].split()
        ended = not rest or getattr(error, "token", Token("", "")).type == "$END"
        cause = "it ends too soon" if ended else f"'{rest[0][:20]}' is not supported there"
        shown = " ".join(text.split())[:80]
        raise ModelError(f"Cannot read '{shown}': {cause}.", location) from None
    _check_depth(tree, location)
    try:
        return _ScriptBuilder(location).transform(tree)
    except VisitError as error:
        raise error.orig_exc from None


def _check_depth(tree: Tree[Token], location: Location) -> None:
    level = [tree]
    for _ in range(MAX_TERM_DEPTH):
        level = [child for node in level for child in node.children if isinstance(child, Tree)]
        if not level:
            return
    raise LimitError(f"This code is nested more than {MAX_TERM_DEPTH} levels deep.", location)


def _variable(token: Token) -> str:
    return _OWNER.sub("", token)


@v_args(inline=True)
class _ScriptBuilder(Transformer_NonRecursive[Token, Any]):
    """Each method builds the rule of its name. Statements come back as `Code`."""

    def __init__(self, location: Location) -> None:
        super().__init__(visit_tokens=False)
        self.location = location

    def guard(self, term: Expression) -> Expression:
        return term

    def block(self, *parts: Code) -> Code:
        return tuple(statement for part in parts for statement in part)

    def assign(self, name: Token, value: Expression) -> Code:
        return (Assign(_variable(name), value, self.location),)

    def update(self, name: Token, sign: str, value: Expression) -> Code:
        return self.assign(name, self.binary(self.name(name), sign[0], value))

    def step(self, first: Token, second: Token) -> Code:
        name, sign = (first, second) if first.type == "NAME" else (second, first)
        return self.update(name, sign, Literal(1))

    def emit(self, name: Token, arguments: tuple[Expression, ...]) -> Code:
        if name in _CONTROL_WORDS:
            raise ModelError(f"'{name}' is not supported in an action.", self.location)
        return (Emit(_variable(name), arguments, self.location),)

    def branch(self, condition: Expression, then: Code, otherwise: Code = ()) -> Code:
        return (Branch(condition, then, otherwise, self.location),)

    def conditional(self, *parts: Expression) -> Expression:
        return Operation("if", parts)

    def either(self, *terms: Expression) -> Expression:
        return Operation("or", terms)

    def both(self, *terms: Expression) -> Expression:
        return Operation("and", terms)

    def deny(self, term: Expression) -> Expression:
        return operation("not", term)

    def binary(self, left: Expression, sign: str, right: Expression) -> Expression:
        return operation(_SYNONYMS.get(sign, str(sign)), left, right)

    def order(self, *parts: Any) -> Expression:
        """`0 < x < 9` means what it does in mathematics: nobody intends C's reading."""
        sides = zip(pairwise(parts[::2]), parts[1::2], strict=True)
        return all_of(self.binary(left, sign, right) for (left, right), sign in sides)

    def minus(self, term: Expression) -> Expression:
        return operation("neg", term)

    def number(self, token: Token) -> Expression:
        digits = token.lower().rstrip("ul")
        if digits.startswith(("0x", "0b")):
            digits = str(min(int(digits, 0), 10 * MAX_NUMBER))
        value = number_literal(re.sub(r"\.(?!\d)", ".0", digits.rstrip("f")), self.location)
        if value is None:
            raise ModelError(f"'{token}' is not a number.", self.location)
        return Literal(value)

    def string(self, token: Token) -> Expression:
        def unescaped(match: re.Match[str]) -> str:
            code = match[1]
            return chr(int(code[1:], 16)) if len(code) > 1 else _ESCAPES.get(code, code)

        return Literal(re.sub(r"\\(u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|.)", unescaped, token[1:-1]))

    def name(self, token: Token) -> Expression:
        if token.lower() in _LITERALS:
            return _LITERALS[token.lower()]
        return Variable(_variable(token))

    def apply(self, function: Token, arguments: tuple[Expression, ...]) -> Expression:
        return Operation(CALL + re.sub(r"^(?:Math\.|std::)", "", _variable(function)), arguments)

    def type_of(self, name: Token) -> Expression:
        return operation(f"{CALL}typeof", self.name(name))

    def arguments(self, *terms: Expression) -> tuple[Expression, ...]:
        return terms
