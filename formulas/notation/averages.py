"""Where an expectation may be put in or taken out, by linearity."""

from collections.abc import Callable

from ..arms import OUTCOMES
from ..build import call, is_call
from ..nodes import Call, Chain, Node, Symbol, children, with_children
from ..scope import free_symbols

_REGRET = Symbol("R")


def in_expectation(statement: Node) -> Node | None:
    """Put E[R] for R, or return None unless every step of the statement is linear in R.

    A linear bound that holds on every run holds in expectation. So this is the weaker of the
    two readings, and what refutes it refutes both.
    """
    return _linearly(statement, frozenset({"R"}), lambda x: call("E", x) if x == _REGRET else None)


def without_averages(term: Node) -> Node | None:
    """Return the quantity whose mean is `term`, if `term` is linear in E[…] and P(…)."""

    def unaveraged(node: Node) -> Node | None:
        if is_call(node, "E"):
            return children(node)[0]
        is_chance = is_call(node, "P") and len(children(node)) == 1
        return Call("indicator", children(node)) if is_chance else None

    return _linearly(term, OUTCOMES, unaveraged)


def _linearly(
    node: Node, words: frozenset[str], change: Callable[[Node], Node | None]
) -> Node | None:
    """Change each part that holds one of `words`. None unless `node` is linear in those parts."""
    if not free_symbols(node) & words:
        return node
    if changed := change(node):
        return changed
    below = children(node)
    moving = [bool(free_symbols(part) & words) for part in below]
    is_linear = (
        (isinstance(node, Chain) and "!=" not in node.relations)
        or is_call(node, "and", "+", "-", "neg", "limit", "sum_arms", "sum_gaps")
        or (is_call(node, "*") and not all(moving))
        or (is_call(node, "/") and not moving[1])
        or (is_call(node, "implies") and not moving[0])
    )
    parts = tuple(x for part in below if is_linear and (x := _linearly(part, words, change)))
    return with_children(node, parts) if is_linear and len(parts) == len(below) else None
