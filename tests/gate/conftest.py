import runpy
from pathlib import Path

import numpy as np
import pytest

from regretcheck.algorithms import parse_spec
from regretcheck.core.checks import FALSE_ALARM_BUDGET, Context
from regretcheck.core.settings import Settings
from regretcheck.gate.child.calling import Maker
from regretcheck.gate.child.playing import Player
from regretcheck.gate.games.episodes import Run
from regretcheck.gate.hosting.target import Options, Target
from regretcheck.gate.judging import gate
from regretcheck.gate.trial import Trial


@pytest.fixture
def gated():
    """Gate a target, named relative to this folder, and return its results by check."""

    def run(target, spec="ucb1", only=(), seed=0, jobs=1, **options):
        if isinstance(target, str):
            target = str(Path(__file__).parent / target)
        settings = Settings(seed, jobs=jobs)
        results = gate(Target.of(target), spec, Options(**options), settings, only)
        assert not [r.details["traceback"] for r in results if "traceback" in r.details]
        return {result.id: result for result in results}

    return run


class LocalHost:
    """Plays in this process, with no limits, and keeps every run."""

    def __init__(self, factory, options):
        self.options, self.player, self.played = options, Player(), []
        self.player.maker = Maker(factory, {}, "K, T, rng", None, "select", "update")
        self.player.seed_globals = lambda seed: None

    def extend(self):
        pass

    wind_up = extend

    def play(self, episodes):
        runs = []
        for episode in episodes:
            fields = vars(episode) | {"n_arms": episode.n_arms, "table": episode.table.tobytes()}
            self.player.play(**fields)
            runs.append(Run(episode, np.array(self.player.arms), np.array(self.player.rewards)))
        self.played += runs
        return runs

    play_all = play


@pytest.fixture(scope="session")
def trial_of():
    """Make the trial of a policy in variants.py that draws only from `rng`, with any budget."""
    variants = runpy.run_path(str(Path(__file__).with_name("variants.py")))

    def make(name, spec, seed=0, budget=FALSE_ALARM_BUDGET, rewards=None, **settings):
        host = LocalHost(lambda *game: variants[name](*game, **settings), Options(rewards=rewards))
        context = Context("decisions", Settings(seed), n_checks=FALSE_ALARM_BUDGET / budget)
        return Trial(host, parse_spec(spec), context)

    return make
