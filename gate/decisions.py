"""The checks that hold a policy's choices against its spec, in short games and in long ones."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from ..algorithms import Spec
from ..core.errors import InputError
from ..core.results import Finding, Verdict
from ..core.wording import count
from .deterministic import choices
from .deterministic.indices import rule_on
from .deterministic.shrinking import shrink
from .diagnosis.fitting import randomised_fit
from .diagnosis.recognition import deterministic_match
from .diagnosis.witnesses import wrong_choice
from .games.episodes import Batch, Run
from .guarantees import excess_regret
from .hosting.host import OutOfTimeError
from .randomised import scenarios
from .randomised.frequencies import Inquiry
from .randomised.leans import lean
from .randomised.nulls import readings
from .randomised.scenarios import Scenario
from .trial import Trial

# The evidence, in nats, at which a suspect is worth fresh runs: short ones, and long ones.
WORTH_SHORT_RUNS, WORTH_LONG_RUNS = 1.5, 4.0


def decisions(trial: Trial) -> Finding:
    """Each choice is allowed or, for a randomised rule, the choices follow its probabilities."""
    if trial.randomised:
        inquiry = _inquiry(trial, scenarios.ordinary(trial), WORTH_SHORT_RUNS)
        return inquiry[0] or _passed(trial, inquiry[1])
    played: list[Run] = []
    with suppress(OutOfTimeError):
        if found := choices.search(trial, played):
            return _wrong_choice(trial, found, played)
    return _passed(trial, played)


def long_run(trial: Trial) -> Finding:
    """The same over 100,000 rounds, where counters overflow and sums drift."""
    episodes = scenarios.long_runs(trial)
    if trial.randomised:
        failure, played = _inquiry(trial, list(map(Scenario, episodes)), WORTH_LONG_RUNS)
        return failure or excess_regret(trial, played[0]) or _passed(trial, played)
    played = trial.host.play(episodes)
    if found := choices.violations(trial.spec, played, trial.tolerance):
        return _wrong_choice(trial, found, played)
    return _passed(trial, played)


def _passed(trial: Trial, played: list[Run]) -> Finding:
    if not played:
        raise InputError(f"{trial.spec} explores for longer than any game that the gate plays")
    rounds, arms = sum(map(len, played)), [run.episode.n_arms for run in played]
    agreement = "agree with the probabilities of" if trial.randomised else "are all allowed by"
    sizes = f"K = {min(arms)}" if len(set(arms)) == 1 else f"K from {min(arms)} to {max(arms)}"
    summary = f"{count(rounds, 'choice')} in {count(len(played), 'game')} ({sizes}) {agreement}"
    return Finding(Verdict.PASS, f"{summary} {trial.spec}", details={"rounds": rounds})


def _diagnosed(finding: Finding, fit: Spec | None) -> Finding:
    if fit is None:
        return finding
    return replace(
        finding,
        summary=f"{finding.summary}; it behaves as {fit}",
        witness={**(finding.witness or {}), "behaves_as": str(fit)},
        details=finding.details | {"behaves_as": str(fit)},
    )


def _wrong_choice(trial: Trial, found: list[Run], played: list[Run]) -> Finding:
    trial.host.wind_up()
    run = shrink(trial, found)
    t = len(run) - 1
    indices, shortfalls = rule_on(trial.spec, Batch.of([run]), trial.tolerance)
    allowed = np.flatnonzero(shortfalls[:, 0, t] <= 0).tolist()
    finding = wrong_choice(trial.spec, run, t, allowed, "index", indices[:, 0, t])
    return _diagnosed(finding, deterministic_match(trial, [run, *played]))


def _inquiry(
    trial: Trial, games: list[Scenario], threshold: float
) -> tuple[Finding | None, list[Run]]:
    """Return the failure that these scenarios show, if any, and the runs that were played."""
    spec, sweeps = trial.spec, scenarios.always_sweeps(trial)
    short = scenarios.first_rounds(trial) if threshold == WORTH_SHORT_RUNS else []
    if sweeps:
        games, short = (scenarios.after_neutral_sweep(spec, listed) for listed in (games, short))
    inquiry, open_readings = Inquiry(trial, games, threshold), readings(spec, sweeps)
    inquiry.search()
    if not inquiry.searched:
        raise OutOfTimeError
    with suppress(OutOfTimeError):
        if rejection := inquiry.reject_all(open_readings):
            trial.host.wind_up()
            finding = lean(trial, inquiry.plainest(rejection), open_readings, short)
            if not short:  # Long runs alone are dear to replay, and say little of a parameter.
                return finding, inquiry.runs()
            fit = randomised_fit(inquiry.runs(), spec.family, sweeps, trial.tolerance, unlike=spec)
            return _diagnosed(finding, fit), inquiry.runs()
    return None, inquiry.runs()
