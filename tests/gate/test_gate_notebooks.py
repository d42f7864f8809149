"""A notebook's cells mean what they mean to IPython, and a doubt about them is never a failure."""

import json
import sys
import textwrap

import pytest

from regretcheck.gate.child.notebooks import run_notebook
from regretcheck.gate.hosting.cells import read_cells

AGENT = "class Agent:\n    def c(self): return C\n"
BY_SETTINGS = "class Agent:\n    def c(self): return SETTINGS['c']\n"
BY_HELPER = "class Agent:\n    def c(self): return f()\n"
OTHER = "class Agent:\n    def c(self): return 0\n"
RUN = "def run(make, env):\n    env.clear()\n    agent = make()\n    agent.c()\n    return 1 / 0\n"
UCB = """
import math
class Agent:
    def __init__(self, n_arms):
        self.n, self.total = [0] * n_arms, [0.0] * n_arms
    def select(self):
        if 0 in self.n:
            return self.n.index(0)
        level = C * math.log(sum(self.n))
        index = [s / n + math.sqrt(level / n) for s, n in zip(self.total, self.n)]
        return index.index(max(index))
    def update(self, arm, reward):
        self.n[arm] += 1
        self.total[arm] += reward
"""


def notebook(folder, *cells, counts=None):
    listed = [
        {"cell_type": "code", "source": cell.splitlines(keepends=True), "execution_count": count}
        for cell, count in zip(cells, counts or [None] * len(cells), strict=True)
    ]
    path = folder / "work.ipynb"
    path.write_text(json.dumps({"cells": [{"cell_type": "markdown", "source": "# Hi"}, *listed]}))
    return path


@pytest.fixture
def loaded(tmp_path, monkeypatch):
    """Return the constant that the notebook's Agent ends up with, and any doubt about it."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "meta_path", list(sys.meta_path))
    (tmp_path / "constants.py").write_text("C = 2")

    def load(*cells, counts=None):
        path = notebook(tmp_path, *cells, counts=counts)
        doubt = run_notebook(path, read_cells(path.read_bytes()), "Agent", names := {})
        return names["Agent"]().c(), doubt

    return load


@pytest.mark.parametrize(
    "cells",
    [
        ["  C = 2\n  class Agent:\n      def c(self): return C"],
        ["%matplotlib inline\nC = (7\n% 5) * (1\n  != 0)", AGENT],
        ["!pip install numpy \\\n    scipy\nC = 2", AGENT],
        ["C = 2", AGENT, "%%script false --no-raise-error\n" + OTHER],
        ["C = 2", AGENT, "%%bash\nC=4", "%%timeit\nC = 4", "%timeit C = 4", "Agent?", "?Agent"],
        ["\n%%time\n%matplotlib inline\nC = 2", "%%capture out\n" + AGENT],
        ["%time C = 2", AGENT, "%prun Agent()"],
        ["C = %time 1 + 1", "files = !ls", AGENT],
        [">>> C = 2", AGENT],
        ["import asyncio\nC = await asyncio.sleep(0, 2)", AGENT],
        ["async def each(): yield 2\nasync for C in each(): pass", AGENT],
        ["!mkdir out\n%env A=1\nC = 2", AGENT, "open('out/regret.csv', 'w')"],
        ["%pip install numpy\nimport os\nC = 1 + os.path.exists('constants.py')", AGENT],
        ["def f(): return 1", BY_HELPER, "def f(): return 2", BY_HELPER],
        ["import math\ndef f(): return math.sqrt(4)", BY_HELPER, "import os, math"],
        ["%pylab inline", "C = sqrt(4)", AGENT],
        ["C = len('''\n%''')\n!ls", AGENT],
        ["class Agent:\n    def c(self):\n        !echo hi\n        display(1)\n        return 2"],
        [
            "%%writefile written.py\nC = 1\n",
            "%%writefile -a written.py\nC = 2\n",
            "from written import C",
            AGENT,
        ],
        ["C = 1\nif __name__ == '__main__':\n    C = 2", AGENT],
        ["C = 1\ndef configure():\n    global C\n    C = 2\nconfigure()", AGENT],
        ["def inner():\n    global C\n    C = 2\ndef outer(): inner()\nok = outer()", AGENT],
        ["C = 2\ndef never():\n    global C\n    C = 4", AGENT],
        ["SETTINGS = {}\ndef setup(): SETTINGS['c'] = 2\nsetup()", BY_SETTINGS],
        ["SETTINGS = {}\ndef setup(x, into): into.update(c=x)\nsetup(2, SETTINGS)", BY_SETTINGS],
        ["SETTINGS = {}\nalias = SETTINGS\nalias['c'] = 2", BY_SETTINGS],
        ["SETTINGS = {}\nfor each in [SETTINGS]:\n    each['c'] = 2", BY_SETTINGS],
        ["SETTINGS = {}\nprint(SETTINGS.setdefault('c', 2))", BY_SETTINGS],
        [OTHER, "def patch(cls): cls.c = lambda self: 2\npatch(Agent)"],
        [OTHER, "def two(self): return 2\nsetattr(Agent, 'c', two)"],
        [OTHER, "Agent().c()", "C = 2", AGENT],
        ["import math\nmath.no_such_call()\nC = math.sqrt(4)", AGENT, "this is not Python"],
        [
            "from __future__ import annotations\nimport absent\nfrom math import *",
            "class Agent:\n    def c(self) -> Later: return sqrt(4)",
        ],
        ["C = 2", AGENT, RUN, "env = []\nresults = run(Agent, env)\nprint(results)"],
        ["C = 2", AGENT, "for t in absent.forever():\n    print(Agent().c())\nraise SystemExit"],
        [
            "LOG = []\nclass Agent:\n    def c(self):\n        LOG.append(1)\n        return 2",
            "Agent().c() / 0",
        ],
    ],
)
def test_the_policy_is_the_one_that_ipython_has(loaded, cells):
    assert loaded(*cells) == (2, None)


@pytest.mark.parametrize(
    "experiment",
    [
        "for C in [0.5, 1, 4]:\n    Agent().c() / 0",
        "for C in [0.5, 1, 4]:\n    print(C / 0)",
        "for value in [1, 4]:\n    C = value\n    run(Agent, [])",
        "for Agent in [int, float]:\n    run(Agent, [])",
        "for c in (1, 4):\n    class Agent:\n        def c(self): return c",
        "while C < 4:\n    C += 1\n    Agent().c() / 0",
        "def sweep():\n    global C\n    C = 4\n    run(Agent, [])\nsweep()",
        "results = run(Agent, [])\nC = max(results)",
    ],
)
def test_an_experiment_that_changes_a_setting_is_skipped_with_a_doubt(loaded, experiment):
    constant, doubt = loaded("C = 2", AGENT, RUN, experiment)
    assert constant == 2
    assert "cell 5, line" in doubt


@pytest.mark.parametrize(
    ("cell", "constant"),
    [
        ("C = 4\nAgent().c()", 4),
        ("Agent().c()\nAgent.c = lambda self: 4", 4),
        ("globals()['C'] = 2", 2),
        ("exec('C = 2')", 2),
        ("%run constants.py", 2),
        ("%run other.ipynb", 1),
        ("%run missing.py", 1),
        ("Agent.setting = 4", 1),
        ("%store -r C", 1),
        ("%%add_to Agent\ndef c(self): return 2", 1),
        ("C = 2\nprint 'old'", 1),
    ],
)
def test_what_may_change_the_policy_raises_a_doubt(loaded, cell, constant):
    found, doubt = loaded("C = 1", AGENT, cell)
    assert found == constant
    assert doubt


@pytest.mark.parametrize(
    "cell",
    [
        "def f(): return 0",
        "from builtins import int as f",
        "for c in (1, 0):\n    def f(): return c",
        "def make():\n" + textwrap.indent(OTHER, "    ") + "    return Agent\nAgent = make()",
    ],
)
def test_a_redefinition_below_the_policy_raises_a_doubt(loaded, cell):
    constant, doubt = loaded("def f(): return 2", BY_HELPER, cell)
    assert constant == 0
    assert "cell 4, line" in doubt


@pytest.mark.parametrize(
    ("skipped", "setting"),
    [
        ("%env UCB_C=2", "C = os.getenv('UCB_C', 1)"),
        ("os.environ.update(UCB_C='2')", "C = os.environ.get('UCB_C', 1)"),
        ("%cd sub", "C = 1 + os.path.exists('k.txt')"),
        ("os.chdir('sub')", "C = 1 + os.path.exists('k.txt')"),
        ("%%bash\ntouch k.txt", "C = 1 + os.path.exists('k.txt')"),
        ("def save(): open('k.txt', 'w')\nsave()", "C = 1 + os.path.exists('k.txt')"),
        ("!pip install absent", "try:\n    from absent import C\nexcept ImportError:\n    C = 1"),
    ],
)
def test_a_skipped_effect_on_what_the_policy_looks_at_raises_a_doubt(loaded, skipped, setting):
    constant, doubt = loaded("import os", skipped, setting, AGENT)
    assert constant == 1
    assert "was not run" in doubt


def test_cells_that_ran_out_of_order_raise_a_doubt(loaded):
    assert "out of order" in loaded("C = 2", AGENT, OTHER, counts=[1, 7, 3])[1]
    assert loaded("C = 2", AGENT, OTHER, counts=[9, 2, 3]) == (0, None)


@pytest.mark.parametrize(
    ("cells", "verdict"),
    [
        (["C = 2", UCB, "for C in [0.5, 1, 4]:\n    Agent(2)"], "pass"),
        (["C = 1", UCB, "for C in [0.5, 1, 2]:\n    Agent(2)"], "error"),
        (["C = 1", UCB, "for c in [0.5, 1, 2]:\n    Agent(2)"], "fail"),
        ([UCB], "error"),
        (["%pip install absent", "def Agent(n_arms): import absent"], "error"),
        (["%pip install numpy\n!mkdir out\nC = 1", UCB, "open('out/a.csv', 'w')"], "fail"),
    ],
)
def test_a_doubt_turns_a_failure_into_an_error(gated, tmp_path, cells, verdict):
    results = gated(f"{notebook(tmp_path, *cells)}:Agent", only=["decisions"])
    assert results["decisions"].verdict == verdict


def test_a_notebook_reports_the_cell_at_fault(gated, tmp_path):
    path = notebook(tmp_path, "x = 1", "\n%%time\nclass Agent:\n    def select(self)\n")
    assert "work.ipynb:cell 3:4" in gated(f"{path}:Agent")["loads"].summary


@pytest.mark.parametrize("text", ['{"cells": [', "[]", "<html>"])
def test_a_damaged_notebook_is_an_error_of_the_policy(gated, tmp_path, text):
    (tmp_path / "work.ipynb").write_text(text)
    result = gated(f"{tmp_path}/work.ipynb:Agent")["loads"]
    assert (result.verdict, result.unusable) == ("error", False)
    assert "found no notebook" in result.summary
