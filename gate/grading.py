"""Gating many submissions, with one result each."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from ..core.checks import Check, Context
from ..core.errors import InputError
from ..core.results import Result, Verdict
from .examination import CHECKS, Examination
from .hosting.target import Options, Target
from .judging import judge, require_spec


def submissions(files: Sequence[str], name: str, spec: str, options: Options) -> list[Check]:
    """Return a check for each distinct file, with its path as the id."""
    require_spec(spec)
    if not all(part.isidentifier() for part in name.split(".")):
        raise InputError(f"--name is the name of a class or function, not {name!r}")
    distinct = dict.fromkeys(map(os.fspath, files))
    return [Check(file, partial(_grade, file, name, spec, options)) for file in distinct]


def _grade(file: str, name: str, spec: str, options: Options, context: Context) -> Result:
    """Return the first result that is not a pass, with every check's verdict in its details."""
    with Examination(Target.in_file(file, name), spec, options) as examination:
        results = judge(examination, list(CHECKS), context.settings, context.n_checks)
    failures = [result for result in results if not result.as_expected]
    fits = [result.details["behaves_as"] for result in results if "behaves_as" in result.details]
    checks = [
        {"id": r.id, "verdict": r.verdict, "summary": r.summary, "ran": "skipped" not in r.details}
        for r in results
    ]
    details = {"checks": checks}
    details |= {"behaves_as": fits[0]} if fits else {}
    if not failures:
        summary = f"passes all {len(CHECKS)} checks as {examination.spec}"
        summary += "".join(f"; {r.details['doubt']}" for r in results if "doubt" in r.details)
        return Result(file, Verdict.PASS, summary, details=details)
    # A fault settles the grade, even if an earlier check was cut short.
    first = min(failures, key=lambda result: result.verdict is Verdict.UNCHECKED)
    summary = f"{first.id}: {first.summary}"
    return replace(first, id=file, summary=summary, details=first.details | details, topic=None)


def table(results: Sequence[Result]) -> list[list[str]]:
    """Return a heading, and a row per file with its verdict on each check."""
    rows = [["file", "verdict", *CHECKS, "behaves_as", "summary", "replay"]]
    for result in results:
        verdicts = {check["id"]: check["verdict"] for check in result.details.get("checks", ())}
        cells = [str(verdicts.get(name, Verdict.ERROR)) for name in CHECKS]
        words = [result.details.get("behaves_as", ""), result.summary, result.replay or ""]
        rows.append([result.id, str(result.verdict), *cells, *words])
    return rows
