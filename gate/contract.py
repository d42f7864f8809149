"""What every policy owes, whichever rule it claims: valid arms, seeding, and no shared state."""

from dataclasses import replace

import numpy as np

from ..core.results import Finding, Verdict
from ..core.wording import count
from .diagnosis.witnesses import divergence
from .games import tables
from .games.episodes import Episode, Run
from .randomised.nulls import log_chance_at_most
from .trial import Trial

# Powers of two and their neighbours, where masks and fixed arrays end.
ARM_COUNTS = (2, 3, 4, 5, 8, 9, 10, 16, 17, 32, 33, 64)


def loads(trial: Trial) -> Finding:
    """The policy can be imported and built, and has the two methods."""
    trial.host.play_all([Episode(100, 0, tables.constants([0, 0]))])
    summary, doubt = f"imported, and built with ({trial.host.load()})", trial.host.doubt
    if doubt:
        return Finding(Verdict.PASS, f"{summary}; {doubt}", details={"doubt": doubt})
    return Finding(Verdict.PASS, summary)


def valid_arms(trial: Trial) -> Finding:
    """Every choice is an arm, for K from 2 to 64 and horizons down to T = K."""
    rng = trial.rng()
    episodes = [
        Episode(horizon, min(horizon, n_arms + 12), tables.coins(rng.random(n_arms), 8, rng))
        for n_arms in ARM_COUNTS
        for horizon in (n_arms, n_arms + 1, 100 * n_arms)
    ]
    trial.host.play_all([episode.repeated(1, rng)[0] for episode in episodes])
    return Finding(Verdict.PASS, "only valid arms, for K from 2 to 64 and horizons from T = K")


def extreme_rewards(trial: Trial) -> Finding:
    """Nothing breaks when all rewards are 0, all are 1, or they are fractions near either end."""
    rng, kinds = trial.rng(), "all 0, all 1 or split by arm"
    levels: list[tuple[float, ...]] = [(0,), (1,), (0, 1), (1, 0)]
    if not trial.binary:
        levels += [(0.5,), (0.25, 0.7), (1e-9, 1 - 1e-9)]
        kinds = "all 0, all 1, split by arm or fractional"
    episodes = [
        Episode(rounds, rounds, tables.constants(np.resize(level, n_arms)))
        for n_arms, rounds in ((2, 200), (5, 100))
        for level in levels
    ]
    trial.host.play_all([episode.repeated(1, rng)[0] for episode in episodes])
    return Finding(Verdict.PASS, f"no crash on rewards that are {kinds}")


def _with_ties(trial: Trial) -> list[Episode]:
    """Episodes in which ties, and so any randomness in breaking them, are frequent."""
    rng = trial.rng("ties")
    episodes = [
        Episode(60, 60, tables.constants([1, 1])),
        Episode(100, 100, tables.constants([0] * 6)),
        Episode(150, 150, tables.coins([0.3, 0.7, 0.5], 50, rng)),
    ]
    return [episode.repeated(1, rng)[0] for episode in episodes]


def _first_difference(firsts: list[Run], seconds: list[Run], fault: str) -> Finding | None:
    differences = [
        (int(rounds[0]), first, second)
        for first, second in zip(firsts, seconds, strict=True)
        if len(rounds := np.flatnonzero(first.arms != second.arms))
    ]
    if not differences:
        return None
    return divergence(fault, *min(differences, key=lambda difference: difference[0]))


def reproducible(trial: Trial) -> Finding:
    """Equal seeds give equal runs, and where the spec leaves choices to chance, others do not."""
    episodes = _with_ties(trial)
    firsts = trial.host.play_all(episodes)
    fault = (
        "the same seed and rewards gave other choices the second time: it draws from a generator "
        "that is neither `rng` nor a global one, or keeps state from earlier instances"
    )
    for again in (episodes[::-1], episodes):
        seconds = {id(run.episode): run for run in trial.host.play_all(again)}
        if found := _first_difference(firsts, [seconds[id(e)] for e in episodes], fault):
            return found
    if not trial.randomised:
        return Finding(Verdict.PASS, "equal seeds give equal runs")
    return _ignores_seed(trial, episodes[-1]) or Finding(
        Verdict.PASS, "equal seeds give equal runs, and the seed is not ignored"
    )


def _ignores_seed(trial: Trial, episode: Episode) -> Finding | None:
    """Fail a policy that repeats one run under other seeds, if the spec all but never would."""
    first, *others = trial.host.play_all(episode.repeated(8, trial.rng("seeds")))
    if not all(np.array_equal(first.arms, other.arms) for other in others):
        return None
    repetition = len(others) * log_chance_at_most(trial.spec, first, trial.tolerance)
    if repetition > np.log(trial.context.spend()):
        return None
    fault = (
        f"{count(1 + len(others), 'different seed')} gave the very same {len(first)} choices, "
        f"which {trial.spec} leaves to chance: it draws from a fixed seed, or not at all"
    )
    return divergence(fault, len(first) - 1, first, others[0])


def independent_instances(trial: Trial) -> Finding:
    """An instance plays the same whether or not others are built and play between its calls."""
    alone = [replace(episode, company=()) for episode in _with_ties(trial)]
    firsts = trial.host.play_all(alone)
    fault = (
        "its choices changed when another instance played alongside: instances share state, as "
        "through a class attribute, a default argument or a module's variable"
    )
    for more_arms, stretch in ((0, 2), (1, 50)):
        together = [
            replace(e, company=((e.n_arms + more_arms, e.horizon * stretch),)) for e in alone
        ]
        if found := _first_difference(firsts, trial.host.play_all(together), fault):
            # Runs that differ with no company at all are the fault of seeding, not of sharing.
            if _first_difference(firsts, trial.host.play_all(alone), fault):
                fault = "its runs differ from instance to instance under one seed, even alone"
                return replace(found, summary=f"{fault}: state leaks, or a generator is unseeded")
            return found
    return Finding(Verdict.PASS, "instances that play side by side do not affect each other")
