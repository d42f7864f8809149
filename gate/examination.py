"""The one list of checks, and running it on one policy."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Self

from ..core.checks import Check, Context
from ..core.errors import InputError
from ..core.results import Finding, Result, Verdict
from ..core.running import run_check
from ..core.settings import Settings
from ..core.wording import count
from .hosting.target import Options, Target

if TYPE_CHECKING:
    from .hosting.host import Host

# Each check's id, and the module of the function that has its name.
CHECKS = {
    "loads": "contract",
    "valid-arms": "contract",
    "extreme-rewards": "contract",
    "reproducible": "contract",
    "independent-instances": "contract",
    "decisions": "decisions",
    "long-run": "decisions",
    "guarantees": "guarantees",
}
# Once a check has not passed, each later one gets only this share of the timeout of one call.
SHARE_ONCE_FAILED = 0.25
# The errors that a skipped part of a notebook may explain, and what the policy then lacks.
_LACKS = {
    "NameError": "a name that nothing which was run defines",
    "FileNotFoundError": "a file or folder that nothing which was run makes",
    "ModuleNotFoundError": "a module that is not installed",
    "ImportError": "a module that is not installed, or another version of one",
}


def chosen_checks(only: Sequence[str]) -> list[str]:
    """Return the checks named, in their order, or all of them if none is."""
    for name in set(only) - CHECKS.keys():
        close = get_close_matches(name, CHECKS, n=1)
        hint = f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(CHECKS)}"
        raise InputError(f"there is no check {name!r}; {hint}")
    return [name for name in CHECKS if name in only or not only]


@dataclass
class Examination:
    """Checks of one policy against one spec, in a child process that they take in turn.

    Once the policy has failed to load, hung or died, the remaining checks are not run.
    """

    target: Target
    spec: str
    options: Options = field(default_factory=Options)
    obstacle: str | None = None
    missing: bool = False
    failed: bool = False
    _host: "Host | None" = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if self._host:
            self._host.process.close()

    @property
    def host(self) -> "Host":
        from .hosting.host import Host

        self._host = self._host or Host(self.target, self.options)
        return self._host

    def start(self) -> Self:
        """Launch the child now, unless no check is going to need it."""
        if not self.obstacle:
            self._host = self.host
        return self

    def set_allowance(self) -> None:
        """Give a check its full time only while the policy can still pass them all."""
        reduced = SHARE_ONCE_FAILED * self.options.timeout
        self.host.allowance = reduced if self.failed else self.options.check_seconds

    def run(
        self,
        names: Sequence[str],
        settings: Settings,
        n_checks: int = len(CHECKS),
        on_result: Callable[[Result], None] = lambda result: None,
    ) -> list[Result]:
        """Return the checks' results. With a second core, the long run has a child of its own."""
        results, long_run = [], None
        with ThreadPoolExecutor(1) as pool, replace(self, _host=None) as second:
            for name in names:
                if name == "decisions" and settings.jobs > 1 and "long-run" in names:
                    second.obstacle, second.failed = self.obstacle, self.failed
                    long_run = pool.submit(second.start().run, ["long-run"], settings, n_checks)
                if name == "long-run" and long_run and not self.obstacle:
                    second.failed = self.failed
                    second.set_allowance()
                    (result,), self.obstacle = long_run.result(), second.obstacle
                else:
                    result = run_check(Check(name, partial(self.result, name)), settings, n_checks)
                self.failed |= not result.as_expected
                results.append(result)
                on_result(result)
        return results

    def result(self, name: str, context: Context) -> Result:
        """Run one check. Its seeds depend on its name alone, so that any frontend can replay it."""
        finding = self.unless_in_doubt(self._finding(name, replace(context, id=name)))
        settings = context.settings
        words = ["--as", self.spec, *self.options.flags(), "--only", name]
        words += ["--seed", str(settings.seed), "--profile", settings.profile]
        return Result(
            context.id,
            finding.verdict,
            finding.summary,
            finding.witness,
            finding.details,
            replay=None if finding.verdict is Verdict.PASS else self.target.command(*words),
            topic=f"{self.target.name} as {self.spec}",
        )

    def _finding(self, name: str, context: Context) -> Finding:
        if self.obstacle:
            return Finding(Verdict.ERROR, f"not run: {self.obstacle}", details={"skipped": True})
        host = self.host
        from ..algorithms import parse_spec
        from .diagnosis.witnesses import mishap
        from .hosting.host import MishapError, OutOfTimeError
        from .trial import Trial

        check = getattr(import_module(f".{CHECKS[name]}", __package__), name.replace("-", "_"))
        try:
            self.set_allowance()
            host.begin_check()
            finding: Finding = check(Trial(host, parse_spec(self.spec), context))
        except MishapError as error:
            self.missing = error.missing
            if error.fatal or error.call == "loading" or name == "loads":
                self.obstacle = f"the policy did not get through `{name}`"
            return mishap(error)
        except OutOfTimeError:
            return self.unfinished()
        return self.unfinished() if finding.verdict is Verdict.PASS and host.cut_short else finding

    def unless_in_doubt(self, finding: Finding) -> Finding:
        """Turn a failure into an error, if the wrong part of a notebook may have been run."""
        if finding.verdict is not Verdict.FAIL or not self.target.is_notebook:
            return finding
        doubt = self.host.doubt
        for error, lack in _LACKS.items():
            if f"raised {error}" in finding.summary:
                doubt = doubt or f"it needs {lack}"
        if not doubt:
            return finding
        summary = f"the notebook cannot be judged, since {doubt}; as it was run, {finding.summary}"
        return Finding(Verdict.ERROR, summary)

    def unfinished(self) -> Finding:
        """Return the finding of a check that ran out of time before it found a fault."""
        host = self.host
        if self.failed:
            advice = "it got so little time because an earlier check did not pass; "
            advice += "run it alone with --only, or raise --timeout"
        else:
            advice = f"to allow four times as long, use --timeout {4 * self.options.timeout:g}"
        played = f"{count(host.rounds, 'round')} and {host.allowance:g} s"
        summary = f"cut short after {played}, with games still to play; {advice}"
        details = {"cut_short": True, "rounds": host.rounds}
        return Finding(Verdict.UNCHECKED, summary, details=details)
