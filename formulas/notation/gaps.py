"""What a formula about one arm evidently does at a best arm, whose gap is 0."""

from ..arms import ARM_BINDERS
from ..build import ZERO
from ..nodes import Call, Chain, Node, Number, Symbol
from ..ranges import range_of

_GAP, _MEAN, _BEST = map(Symbol, ("Delta_a", "mu_a", "mu_star"))
# The ways to say that an arm is not a best one.
SUBOPTIMAL = {
    Chain(pair[::order], (relation,))
    for pair in ((ZERO, _GAP), (_MEAN, _BEST))
    for order, relations in ((1, ("<", "!=")), (-1, (">", "!=")))
    for relation in relations
}


def excludes_best(condition: Node) -> bool:
    """Whether a filter is `Δ > 0`, or another lower bound that no gap of 0 can meet."""
    if condition in SUBOPTIMAL or not isinstance(condition, Chain):
        return condition in SUBOPTIMAL
    links = zip(condition.operands, condition.relations, condition.operands[1:], strict=False)
    upward = [(a, r, b) if "<" in r else (b, r.replace(">", "<"), a) for a, r, b in links]
    allowed = {"<": {0, 1}, "<=": {1}}
    return any(b == _GAP and range_of(a, {}).signs() <= allowed.get(r, set()) for a, r, b in upward)


def bounds_gap_below(condition: Node) -> bool:
    """Whether a filter is `Δ > x` or `Δ ≥ x`, which leaves out a best arm if x is positive."""
    if not isinstance(condition, Chain) or ZERO in condition.operands:
        return False
    sides = zip(condition.operands, condition.relations, condition.operands[1:], strict=False)
    return any((b if "<" in r else a) == _GAP for a, r, b in sides if r[0] in "<>")


def vanishes(node: Node) -> bool:
    """Whether `node` is evidently 0 for a best arm."""
    if not isinstance(node, Call):
        return node == _GAP
    if node.name in ("-", "kl") and set(node.args) == {_MEAN, _BEST}:
        return True
    if node.name in ("*", "+"):
        return (any if node.name == "*" else all)(map(vanishes, node.args))
    if node.name == "/":
        return vanishes(node.args[0]) and not vanishes(node.args[1])
    positive_power = node.name == "^" and isinstance(node.args[1], Number)
    return (positive_power or node.name in ("sqrt", "abs", "neg", "E")) and vanishes(node.args[0])


def divides_by_gap(node: Node) -> bool:
    """Whether `node` evidently has no finite value for a best arm."""
    if isinstance(node, Chain):
        return any(map(divides_by_gap, node.operands))
    if not isinstance(node, Call) or node.name in ARM_BINDERS:
        return False
    negative_power = node.name == "^" and getattr(node.args[1], "name", "") == "neg"
    if (negative_power or node.name == "log") and vanishes(node.args[0]):
        return True
    return (node.name == "/" and vanishes(node.args[1])) or any(map(divides_by_gap, node.args))
