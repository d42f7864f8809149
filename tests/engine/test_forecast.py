"""Work that is predicted to take too long is refused, and quick work is not."""

import math

import numpy as np
import pytest

from regretcheck.core.errors import InputError
from regretcheck.engine import exact, exact_rounds, play_table, simulate, trace
from regretcheck.engine.adversarial import table_regret
from regretcheck.engine.identification import identify
from regretcheck.engine.instances import Beta, Instance
from regretcheck.engine.planning import MDP, Tree, learn, search_tree

COINS, LONGEST = [0.1, 0.9], 10**13
WIDE = MDP(np.full((200, 4, 200), 1 / 200), np.zeros((200, 4)), 50)
ENDLESS = {
    "every round is played": lambda: simulate("exp3", means=COINS, horizon=LONGEST, runs=1),
    "skipping is off": lambda: simulate("ucb1", means=COINS, horizon=LONGEST, runs=1, skip=False),
    "the arms are tied": lambda: simulate("ucb1", means=[0.5, 0.5], horizon=LONGEST, runs=10**4),
    "each run has its means": lambda: simulate("exp3", means=[COINS] * 9, horizon=LONGEST, runs=9),
    "every reward is drawn": lambda: simulate(
        "ucb1", instance=Instance((Beta(1, 3), Beta(3, 1))), horizon=LONGEST, runs=1
    ),
    "exact": lambda: exact("ucb1", means=COINS, horizon=10**6),
    "exact_rounds": lambda: exact_rounds("ucb1", means=COINS, horizon=10**6),
    "trace": lambda: trace("thompson", Instance.bernoulli([0.5] * 10**4), horizon=10**8, runs=1),
    "play_table": lambda: play_table("exp3", np.zeros((10**6, 2)), runs=10**7),
    "table_regret": lambda: table_regret("exp3", np.zeros((10**6, 2)), runs=10**7),
    "identify": lambda: identify("track-and-stop", means=[0.5, 0.501], delta=0.01, runs=10**5),
    "learn": lambda: learn("ucb-vi", WIDE, episodes=10**7, delta=0.1, runs=1),
    "search_tree": lambda: search_tree("uct", Tree(COINS), simulations=LONGEST, runs=1),
}


@pytest.mark.parametrize("name", ENDLESS)
def test_endless_work_is_refused_with_its_estimate(name):
    with pytest.raises(InputError, match=r"would take about [\d,.]+ hours.*raise max_hours"):
        ENDLESS[name]()


@pytest.mark.parametrize(
    ("spec", "means"),
    [
        ("ucb1", COINS),
        ("epsilon-greedy:epsilon=0", [1, 1]),
        ("epsilon-greedy:epsilon=0", [0.5, 0.5]),
    ],
)
def test_quick_work_is_not_refused_however_long_the_horizon(spec, means):
    assert simulate(spec, means=means, horizon=LONGEST, runs=32).pulls.sum() == 32 * LONGEST


def test_only_the_rounds_that_are_asked_for_count():
    [law] = exact_rounds("ucb1", means=COINS, horizon=10**6, checkpoints=[5])
    assert law.t == 5


def test_the_limit_can_be_moved():
    with pytest.raises(InputError, match="would take about"):
        exact("ucb1", means=COINS, horizon=10, max_hours=1e-12)

    def stop(share):
        raise KeyboardInterrupt

    for hours in (100, math.inf):
        with pytest.raises(KeyboardInterrupt):
            exact("ucb1", means=COINS, horizon=10**6, max_hours=hours, on_progress=stop)


@pytest.mark.parametrize("hours", [0, -1, math.nan, "1", None])
def test_a_limit_must_be_positive(hours):
    with pytest.raises(InputError, match="max_hours must be"):
        simulate("ucb1", means=COINS, horizon=10, runs=1, max_hours=hours)
