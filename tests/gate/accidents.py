"""Policies that break their contract, each in its own way."""

import ctypes
import math
import os
import random
import subprocess
import sys
import time
from typing import ClassVar

import numpy as np


class Ucb:
    def __init__(self, n_arms, horizon, rng):
        self.n, self.total = [0] * n_arms, [0.0] * n_arms

    def select(self):
        if 0 in self.n:
            return self.n.index(0)
        level = 2 * math.log(sum(self.n))
        index = [s / n + math.sqrt(level / n) for s, n in zip(self.total, self.n, strict=True)]
        return self.tie([arm for arm, value in enumerate(index) if value == max(index)])

    def tie(self, arms):
        return arms[0]

    def update(self, arm, reward):
        self.n[arm] += 1
        self.total[arm] += reward


def selecting(select):
    return type("Policy", (Ucb,), {"select": lambda self: select()})


def spin():
    while True:
        pass


def spin_through_interrupts():
    while True:
        try:
            spin()
        except BaseException:
            continue


def hoard():
    kept = []
    while True:
        kept.append(b"x" * 10**7)


def shout():
    while True:
        print("x" * 1000)


def leave_a_process_and_spin():
    sleeper = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"])
    print(sleeper.pid, file=sys.stderr)
    spin()


Spins = selecting(spin)
Stubborn = selecting(spin_through_interrupts)
Sleeps = selecting(lambda: time.sleep(60))
Shouts = selecting(shout)
Hoards = selecting(hoard)
Spawns = selecting(leave_a_process_and_spin)
Exits = selecting(lambda: sys.exit(0))
Vanishes = selecting(lambda: os._exit(0))
Segfaults = selecting(lambda: ctypes.string_at(0))
Asks = selecting(lambda: int(input("arm? ")))
Nothing = selecting(lambda: None)
NotANumber = selecting(lambda: math.nan)
Float = selecting(lambda: 0.0)
Negative = selecting(lambda: -1)
Beyond = selecting(lambda: 2)
Boxed = selecting(lambda: np.array([0]))
Dawdles = selecting(lambda: time.sleep(0.05) or 0)


class Quadratic(Ucb):
    """Correct, but slower with every round."""

    def update(self, arm, reward):
        super().update(arm, reward)
        if sum(self.n) > 12_000:
            time.sleep(0.01)


class Pauses(Ucb):
    """Correct, but takes 1.6 s over the 800 rounds of `valid-arms`."""

    def update(self, arm, reward):
        super().update(arm, reward)
        time.sleep(0.002)


class WrongEarlyAndSlowLate(Quadratic):
    def select(self):
        return super().select() if len(self.n) == 2 else 0


class WrongAndThenStuck(Ucb):
    """Hangs only in the tiny games with which a witness is shrunk."""

    def __init__(self, n_arms, horizon, rng):
        super().__init__(n_arms, horizon, rng)
        self.select = spin if (n_arms, horizon) == (2, 10) else lambda: 0


class Waits(Ucb):
    def select(self):
        while self.n:
            pass


class WantsLabels(Ucb):
    def __init__(self, arms):
        super().__init__(len(arms), None, None)


class ChokesOnFractions(Ucb):
    def update(self, arm, reward):
        super().update(arm, {0: 0, 1: 1}[reward])


class OwnGenerator(Ucb):
    def tie(self, arms):
        return np.random.default_rng().choice(arms)


class GlobalGenerator(Ucb):
    def tie(self, arms):
        return random.choice(arms) if len(self.n) % 2 else np.random.choice(arms)


class SharesItsLists(Ucb):
    """Resets the shared lists, so that only an instance alive at the same time can tell."""

    n: ClassVar = []
    total: ClassVar = []

    def __init__(self, n_arms, horizon, rng):
        self.n[:], self.total[:] = [0] * n_arms, [0.0] * n_arms


class FixedSeed:
    def __init__(self, n_arms, horizon, rng):
        self.k, self.rng = n_arms, random.Random(42)

    def select(self):
        return self.rng.randrange(self.k)

    def update(self, arm, reward):
        pass
