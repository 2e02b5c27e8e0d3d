"""The machine has no null, so a variable that may be unset gets a flag that says whether it is."""

from fewest.core.errors import Location, ModelError
from fewest.machines.language.expressions import (
    FALSE,
    TRUE,
    Assign,
    Block,
    Expression,
    Literal,
    Operation,
    Statement,
    Variable,
    operation,
    rewrite,
    variables_in,
)
from fewest.machines.language.folding import opposite
from fewest.machines.statecharts.chart import Chart
from fewest.machines.statecharts.chart_code import (
    CALL,
    NULL,
    all_occurrences,
    replace_statements,
    replace_terms,
)

IS_SET = " is set"


def replace_null(chart: Chart) -> set[str]:
    """Rewrite tests for null and assignments of it. Returns the variables that got a flag."""
    nullable: set[str] = set()
    texts = {
        context
        for term, context, _ in all_occurrences(chart)
        if isinstance(getattr(term, "value", 0), str)
    }

    def flag(name: str) -> Expression:
        nullable.add(name)
        return Variable(name + IS_SET)

    def tested(part: Expression) -> Expression | None:
        match part:
            case Operation(function, (Variable(name),)) if function == f"{CALL}empty":
                blank = operation("==", Variable(name), Literal("")) if name in texts else FALSE
                return operation("or", opposite(flag(name)), blank)
            case Operation("==" | "!=" as relation, sides) if unset := _null_test(*sides):
                return flag(unset) if relation == "!=" else opposite(flag(unset))
        return None

    def assigned(statement: Statement) -> Block:
        if not isinstance(statement, Assign) or statement.variable not in nullable:
            return (statement,)
        name, location = statement.variable + IS_SET, statement.location
        if statement.value == NULL:
            return (Assign(name, FALSE, location=location),)
        if isinstance(statement.value, Variable) and statement.value.name in nullable:
            return (statement, Assign(name, flag(statement.value.name), location=location))
        return (statement, Assign(name, TRUE, location=location))

    replace_terms(chart, lambda use: rewrite(use.term, tested))
    # A variable that starts as null is merely not set yet.
    chart.setup = tuple(each for each in chart.setup if getattr(each, "value", None) != NULL)
    replace_statements(chart, assigned)
    for use in all_occurrences(chart):
        if NULL.name in variables_in(use.term):
            raise _unsupported(use.location)
    return nullable


def _null_test(left: Expression, right: Expression) -> str | None:
    """The variable in `x == null` or `typeof x == 'undefined'`."""
    match (right, left) if left == NULL else (left, right):
        case Variable(name), other if other == NULL:
            return name
        case Operation(function, (Variable(name),)), Literal("undefined"):
            return name if function == f"{CALL}typeof" else None
    return None


def _unsupported(location: Location) -> ModelError:
    return ModelError(
        "'null' is supported only for a variable that a guard compares with it.", location
    )
