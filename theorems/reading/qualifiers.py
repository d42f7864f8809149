"""Words in a display's sentence that change what it claims, such as "with probability 1 - δ".

A stated probability is read where it plainly governs the display. Other such words are refused.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal

from ...core.errors import InputError
from ...formulas import arms
from ...formulas.build import is_call
from ...formulas.nodes import walk
from ...formulas.scope import free_symbols, substitute
from ..claim import Claim
from .entries import Entry
from .keys import claim_of
from .sentences import DISPLAY, FORMULA, Sentence

# A probability that is typed as plain text must be seen to end.
_LEVEL = (
    rf"(?:{FORMULA}|(?:\(?1 ?[-−–] ?[^\s,:;{DISPLAY}]++|\d*\.?\d++(?: ?%|/\w+)?+|[α-ω]|one\b)"
    r"(?= ?(?:[,:;)]|$)| (?:we|it|the|that|for|holds?|and|prob\w*|confidence)\b))"
)
_KINDS = {
    "level": (
        r"\b(?P<except>except )?with (?:an? )?(?P<failure>failure |error )?"
        r"(?:prob(?:ability)?|confidence(?: level)?)(?: of)? ?(?P<bound>at least|at most|≥|>=|≤|<="
        rf"|not? (?:less|smaller|more|greater) than)? ?(?P<value>{_LEVEL})"
        rf"(?! ?(?:[-+−/^%]|{FORMULA}))(?! or (?:less|lower|smaller))"
        rf"|\bwith (?P<least>at least )?(?P<share>{_LEVEL}) (?:probability|confidence)"
    ),
    "chance": (
        r"\bwith (?:[\w-]+ ){0,3}(?:prob(?:ability)?|confidence|chance)\b"
        r"|\b(?:probability|chance) (?:that|of the event)\b|\b(?:has|have) probability\b"
        r"|\b(?:except|outside)(?: \w+)? (?:an?|the) (?:\w+ )?(?:event|set)\b|% of the time"
    ),
    "mention": (
        r"\bprobab(?:ly|ility)\b(?! (?:space|measure|distribution|density|mass|vector|simplex))"
        r"|\b(?:un)?likely\b|\bconfidence (?:level|interval)|\bchance\b"
    ),
    "event": (
        r"\b(?:on|under|in|given|within|outside|assuming) (?:[\w-]+ ){0,4}events?\b"
        rf"|\bcondition(?:ed|al|ally|ing)? on\b|\b(?:on|under) {FORMULA}(?= ?(?:,|$|we\b|it\b))"
        rf"|\b(?:if|when|whenever|assuming|provided) (?:[\w-]+ ){{0,3}}(?:event|{FORMULA})"
        rf"(?: {FORMULA})? (?:holds|occurs|happens)"
    ),
    "average": r"\bin (?:expectation|expected value|mean)\b|\bon average\b",
    "limit": (
        r"\basymptotically\b|\bin the limit\b|\bto (?:first|second|leading) order\b"
        rf"|\b(?:as|when) (?P<tends>{FORMULA})"
        r"(?P<grows> (?:grows|tends|goes|increases|approaches))?"
    ),
    "size": (
        r"\b(?:sufficiently|suitably) (?:large|small|big|close)|\b(?:large|small|big|close) enough"
        r"|\bfor (?:all |any |every )?(?:very )?(?:large|small|big)\b|\ball but finitely\b"
        rf"|\b(?:for|if|when|whenever) {FORMULA} (?:is )?(?:very )?(?:large|small)\b"
        r"|\binfinitely (?:often|many)\b"
    ),
    "loose": (
        r"\beventually\b|\bapproximately\b|\broughly\b"
        r"|\b(?:up to|ignoring|neglecting|modulo|omitting) (?:[\w-]+ ){0,3}"
        r"(?:constant|factor|term)s?\b"
        r"|\b(?:for (?:some|a suitable)|there (?:exists?|is an?|are))\b"
        rf"(?:(?: [\w-]+){{0,3}} (?P<constant>{FORMULA})(?: such that)?"
        r"|(?: [\w-]+){0,2} constants?)"
    ),
}
_PATTERNS = {kind: re.compile(pattern, re.IGNORECASE) for kind, pattern in _KINDS.items()}
_RANDOM_KINDS = ("level", "chance", "mention")
# All that stands in a clause that has no subject but the display.
_FILLER = re.compile(
    r"(?i)(?:[\s,:;()•-]|\b(?:then|thus|hence|so|therefore|and|also|now|we|one|it|have|has|get|see"
    r"|obtain|find|conclude|know|holds?|follows|that|which|is|true|valid|satisfied|occurs|happens"
    r"|the|following|bound|inequality|gives|yields|implies|shows|moreover|finally)\b)*"
)
_OTHER_CLAUSE = re.compile(
    r"(?i)\b(?:and|or|so|hence|thus|therefore|then|but|if|when|whenever|while|whereas|since|because"
    rf"|where|which|unless|until|otherwise|let|set|choose|take|solve|need|want)\b|[;•{DISPLAY}]"
)
_OWN_SUBJECT = re.compile(
    rf"(?i)\b(?:since|because|as|if|when|let|suppose|holds?|occurs|happens)\b|[<>=≤≥{DISPLAY}]|\\[lg]eq?\b"
)
_RANGE = re.compile(r"(?i)\b(?:for|all|every|each|any|some|exists?|whenever|throughout|always)\b")
_UNREADABLE = re.compile(
    r"(?i)\b(?:simultaneous|uniformly|jointly|at once|not\b|never|cannot|fail|violat|false"
    r"|no longer|suppose that\W*$|assume that\W*$)|n't\b"
)
_RANGE_IN_DISPLAY = re.compile(
    r"\\forall|∀|\bfor\b|(?:(?<!\\),|\\q?quad|&&)[\s\\,;(]*"
    r"(?:\d\s*(?:<|\\leq?)\s*)?[a-z]\s*(?:\\in|\\[lg]eq?|[<>]|=\s*\d\s*,)"
)
_RANDOM_WORDS = (arms.RUN_SYMBOLS | arms.ARM_RUN_SYMBOLS | arms.ROUND_SYMBOLS) - {"T", "t"}


@dataclass(frozen=True)
class _Qualifier:
    """`between` holds the words from the qualifier to the display.

    A qualifier is `direct` if its clause has no other subject than the display.
    """

    kind: str
    found: re.Match[str]
    between: str
    direct: bool
    leads: bool


def qualified_claim(entry: Entry) -> Claim:
    """Understand an entry together with its sentence, and record how that was read."""
    table = dict(entry.table)
    ignored = entry.lines and entry.macros is not None and table.pop("ignore_sentence", False)
    if not isinstance(ignored, bool):
        raise entry.error("ignore_sentence", "`ignore_sentence` is true or false, with no quotes")
    entry, sentence = replace(entry, table=table), entry.sentence
    qualifiers = list(_qualifiers(sentence)) if sentence else []
    if not (sentence and qualifiers):
        return claim_of(entry)
    bare = None
    with suppress(InputError):
        bare = claim_of(entry)
    binding = [x for x in qualifiers if not ignored and _binds(x, sentence, entry, bare)]
    quoted = sentence.latex((binding or qualifiers)[0].found[0]).strip()
    if not binding:
        claim = bare or claim_of(entry)
        return _noted(claim, f"The words `{quoted}` are not read as a part of the claim.")
    level = _level(binding[0], sentence) if len(binding) == 1 else None
    if level and _is_about_chance(entry) and _governs(binding[0], sentence, entry, level):
        says = f"$$\\text{{with probability at least }} {level}, \\quad {table['says'][2:]}"
        claim = claim_of(replace(entry, table=table | {"says": says}))
        return _noted(claim, f"The sentence's `{quoted}` is read as a part of the claim.")
    raise entry.error(
        "says",
        f"the sentence qualifies the formula with `{quoted}`, which cannot be read here: give the "
        "whole claim in `says`, or add ignore_sentence = true if the formula holds as it stands",
    )


def _noted(claim: Claim, note: str) -> Claim:
    return replace(claim, reading=f"{claim.reading} {note}" if claim.reading else note)


def _qualifiers(sentence: Sentence) -> Iterator[_Qualifier]:
    # What is concluded from the display, or given as its reason, does not qualify it.
    after = re.split(
        r"\b(?:so|hence|thus|therefore|since|because|which (?:implies|gives|means|shows|yields))\b",
        sentence.after,
    )[0]
    lead = f"{sentence.introduction} • {sentence.before}"
    before = lead if sentence.introduction else sentence.before
    for words, leads in ((before, True), (after, False)):
        for kind, found in _phrases(words):
            if _qualifies(found, sentence):
                earlier, later = words[: found.start()], words[found.end() :]
                clause = sentence.latex(re.split(r"[,:;•]|\bthat\b", earlier)[-1])
                between = later if leads else earlier
                yield _Qualifier(kind, found, between, _is_direct(clause, between, leads), leads)


def _phrases(words: str) -> Iterator[tuple[str, re.Match[str]]]:
    """Find the phrases of each kind. Where two overlap, the earlier kind is taken."""
    taken: set[int] = set()
    for kind, pattern in _PATTERNS.items():
        for found in pattern.finditer(words):
            if taken.isdisjoint(span := range(*found.span())):
                taken.update(span)
                yield kind, found


def _is_direct(clause: str, between: str, leads: bool) -> bool:
    """`clause` holds the words of a qualifier's clause that come before it."""
    if _FILLER.fullmatch(clause) or (leads and "following" in clause):
        return True
    return bool(_FILLER.fullmatch(between)) and not (leads and _OWN_SUBJECT.search(clause))


def _qualifies(found: re.Match[str], sentence: Sentence) -> bool:
    """Leave out "as x > 0", which gives a reason, and "almost surely", which changes nothing."""
    groups = found.groupdict()
    if groups.get("tends") and not groups["grows"]:
        return bool(re.search(r"\\(?:to|\w*arrow|gg|ll)\b|→", sentence.latex(groups["tends"])))
    is_sure = sentence.latex(groups.get("value") or "") in ("1", "one")
    return not is_sure or bool(groups["except"] or groups["failure"])


def _is_about_chance(entry: Entry) -> bool:
    return bool(entry.table.keys() & {"random", "algorithm"})


def _binds(qualifier: _Qualifier, sentence: Sentence, entry: Entry, bare: Claim | None) -> bool:
    """Whether a qualifier may change this claim. `bare` is the claim as read without it."""
    kind, groups = qualifier.kind, qualifier.found.groupdict()
    if kind in (*_RANDOM_KINDS, "average") and bare and _is_averaged(bare):
        # A regret that the reader itself took for an expectation is a run's regret after all.
        return kind in ("level", "chance") and "E[R]" in (bare.reading or "")
    if kind == "limit":
        return not re.search(r"\\lim|\\to\b|\\sim|[OoΘΩ]\W*\(|\\Theta|\\Omega", entry.table["says"])
    if named := re.match(r"\\?(\w+)", sentence.latex(groups.get("constant") or "")):
        return qualifier.direct and named[1] not in str(entry.table.get("let", "")).split("'")
    if kind == "mention":
        return _is_about_chance(entry)
    if kind == "loose" or (kind == "level" and _describes_a_draw(qualifier, sentence)):
        return qualifier.direct and not (
            kind == "level" and _OTHER_CLAUSE.search(qualifier.between)
        )
    return kind == "size" or qualifier.direct or _is_about_chance(entry)


def _is_averaged(claim: Claim) -> bool:
    """Whether a claim has an expectation or a probability, and nothing random outside those."""
    says = claim.says
    for name, value in reversed(claim.let.items()):
        says = says and substitute(says, {name: value})
    if says is None or not any(is_call(part, "E", "P", "Var") for part in walk(says)):
        return False
    random = {*claim.random, *(_RANDOM_WORDS if claim.algorithm else ())}
    return not random & free_symbols(says, outside=("E", "P", "Var"))


def _value(qualifier: _Qualifier, sentence: Sentence) -> tuple[str, str]:
    """Return a stated probability as LaTeX, and whether it is a bound from below or from above."""
    found = qualifier.found
    value = re.sub("[−–]", "-", sentence.latex(found["value"] or found["share"]))
    words = (found["bound"] or found["least"] or "").lower()
    if sign := re.match(r"(\\[lg]eq?(?:slant)?(?![a-z])|[≥≤])\s*", value):
        words, value = sign[1], value[sign.end() :]
    if percent := re.fullmatch(r"(\d*\.?\d+)\s*\\?%", value):
        value = str(Decimal(percent[1]) / 100)
    is_lower = re.search(r"least|less|smaller|[≥>]|\\ge", words)
    return value, "" if not words else "lower" if is_lower else "upper"


def _describes_a_draw(qualifier: _Qualifier, sentence: Sentence) -> bool:
    """Whether a probability is an exact one, as in "explores with probability ε"."""
    value, bound = _value(qualifier, sentence)
    found = qualifier.found
    is_confidence = re.search(r"delta|δ|^0?\.9|^\(?1\s*-.*(?:alpha|α|[/^]|frac)|[<>]", value)
    return not (bound or is_confidence or found["except"] or found["failure"])


def _level(qualifier: _Qualifier, sentence: Sentence) -> str | None:
    """Return the least probability with which a qualifier says that the display holds."""
    if qualifier.kind != "level" or _describes_a_draw(qualifier, sentence):
        return None
    value, bound = _value(qualifier, sentence)
    if re.search(r"[<>=,%]|\\[lg]eq?\b|\\in\b", value):
        return None
    if qualifier.found["except"] or qualifier.found["failure"]:
        return None if bound == "lower" else f"1 - \\left({value}\\right)"
    is_high = re.match(r"\(?1\s*-|0?\.9", value)
    return value if bound == "lower" or (is_high and not bound) else None


def _governs(qualifier: _Qualifier, sentence: Sentence, entry: Entry, level: str) -> bool:
    """Whether a probability is that of the display alone, for each value of its variables.

    After "with probability 1 - δ, for all t", it would be that of all the rounds together.
    """
    found, between = qualifier.found, qualifier.between
    if not qualifier.direct or _RANGE_IN_DISPLAY.search(entry.table["says"]):
        return False
    if _UNREADABLE.search(f"{sentence.before} {sentence.after}".replace(found[0], "")):
        return False
    if not _FILLER.fullmatch(between.replace("•", "x")):
        relates = re.search(r"[<>=≤≥]|\\(?:[lg]eq?|in|forall)\b", sentence.latex(between))
        if (
            relates
            or not qualifier.leads
            or _OTHER_CLAUSE.search(between)
            or _RANGE.search(between)
        ):
            return False
    if re.match(r"(?i)\W*(?:and|or)\b", between):
        return False
    rest = sentence.after if qualifier.leads else found.string[found.end() :]
    rest = sentence.latex(re.split(r"\b(?:where|by|since|because)\b", rest)[0])
    # A range of the level's own variable, as in "for every δ > 0", cannot lie inside it.
    for name in re.findall(r"\\delta|\\alpha|δ", level):
        rest = re.sub(rf"for (?:all |any |every |each )?(?:0\s*<\s*)?{re.escape(name)}", "", rest)
    return not (_RANGE.search(rest) or re.search(rf"\\forall|^\W*(?:or|and {DISPLAY})", rest))
