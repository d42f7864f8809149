"""`regretcheck grade` harms no file of the grader's, loses no grade, and gives replays that run."""

import csv
import os
import shlex
import signal
import subprocess
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest

from regretcheck.core.results import Result, Verdict
from regretcheck.core.settings import Profile, Settings
from regretcheck.gate import grading, saved_grades
from regretcheck.gate.grading import Assignment
from regretcheck.gate.hosting.archives import Tree
from regretcheck.gate.hosting.target import Options
from regretcheck.gate.submissions import Roster

PROGRAM = str(Path(sys.executable).with_name("regretcheck"))
GRADE = [PROGRAM, "grade", "--name", "Agent", "--as", "ucb1", "-j", "1", "--csv", "out.csv"]
# It stops at `loads`, which is quick, with a message that shows what it has read.
TELLS = "def Agent(n_arms): raise ValueError(told)\n"


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def run(*words, **options):
    return subprocess.run(words, capture_output=True, text=True, **options)


def table():
    lines = Path("out.csv").read_text("utf-8-sig").splitlines()
    return {row["file"].lstrip("'"): row for row in csv.DictReader(lines)}


def test_a_submission_and_its_replay_see_only_its_own_files(tmp_path):
    graders = {"marks.csv": "A", "results/hw1.txt": "B", "utils.py": "told = 'grader'"}
    untidy = "import shutil\nshutil.rmtree('results', True)\nopen('marks.csv', 'w')\n"
    untidy += "open('../marks.csv', 'w')\nopen('c.txt', 'a').write('!')\n"
    write(graders | {"course.py": "told = 'course'", "ann/c.txt": "own"})
    write({"ann/agent.py": untidy + "told = open('c.txt').read()\n" + TELLS})
    write({"bo/agent.py": "from utils import told\n" + TELLS})
    write({"-late/-a b.PY": "from course import told\n" + TELLS})
    with zipfile.ZipFile("-it's.zip", "w") as archive:
        archive.writestr("cy/agent.py", "from utils import told\n" + TELLS)
        archive.writestr("cy/utils.py", "told = 'zip'")
    causes = {
        "ann/agent.py": "ValueError: own! (at ann/agent.py:7)",
        "bo/agent.py": "No module named 'utils'",
        "-late/-a b.PY": "ValueError: course",
        "-it's.zip/cy/agent.py": "ValueError: zip (at -it's.zip/cy/agent.py:2)",
    }
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    run(*GRADE, "--copy", "course.py", "--", *list(causes)[:3], "-it's.zip", env=environment)
    rows = table()
    for file, cause in causes.items():
        assert cause in rows[file]["summary"]
        replay = run(PROGRAM, *shlex.split(rows[file]["replay"])[1:])
        assert replay.returncode == 1
        assert cause.partition(" (at")[0] in replay.stdout
    assert {name: Path(name).read_text() for name in graders} == graders
    assert Path("ann/c.txt").read_text() == "own"


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_finished_grade_is_printed_and_not_repeated(tmp_path, ending):
    counts = f"open({str(tmp_path / 'runs')!r}, 'a').write('.')\n"
    write({"class/a.py": counts, "class/b.py": "import time\ntime.sleep(60)"})
    with subprocess.Popen([*GRADE, "class"], stdout=subprocess.PIPE, text=True) as process:
        line = process.stdout.readline()
        process.send_signal(ending)
    assert "class/a.py" in line
    write({"class/b.py": ""})
    assert line in run(*GRADE, "class").stdout
    assert list(table()) == ["class/a.py", "class/b.py"]
    assert Path("runs").read_text() == "."


def test_grades_are_printed_when_nothing_can_be_written():
    write({"a.py": f"told = '{'x' * 2000}'\n{TELLS}"})
    done = run("sh", "-c", f"ulimit -f 1; {shlex.join(GRADE)} a.py")
    assert "a.py: loads: the constructor raised ValueError: xxx" in done.stdout
    assert (done.returncode, "out.csv: cannot be written" in done.stderr) == (2, True)


@pytest.fixture
def graded(monkeypatch):
    """Run a class with a stand-in for the gate, and return the files that it was asked to grade."""
    write({"class/ann/agent.py": "class Agent: pass", "class/ann/data/c.json": "2"})
    write({"class/bo/agent.py": "", "course.py": ""})

    def run_class(seed=0, profile=Profile.QUICK, reuse=True, meanwhile=None, **changes):
        asked = []

        def stand_in(layout, assignment, context):
            asked.append(Path(layout.file).parent.name)
            write(meanwhile or {})
            return Result(layout.file, Verdict.FAIL, "", {"K": 2}, {"checks": []}, replay="again")

        monkeypatch.setattr(grading, "_grade", stand_in)
        assignment = replace(
            Assignment("Agent", "ucb1", Options(), (Path("course.py"),)), **changes
        )
        with Tree() as tree:
            rows = Roster(tree, ["class"], "Agent").submissions
            settings = Settings(seed, profile)
            results = grading.grade(tree, rows, assignment, settings, reuse, repr, repr)
        assert {(r.verdict, r.witness["K"], r.replay) for r in results} == {("fail", 2, "again")}
        return asked

    return run_class


def test_a_grade_is_reused_only_on_the_same_terms(graded, monkeypatch):
    both = ["ann", "bo"]
    assert (graded(), graded()) == (both, [])
    changes = {"seed": 1, "profile": Profile.THOROUGH, "spec": "moss", "name": "Other"}
    for key, value in (changes | {"options": Options(timeout=60), "reuse": False}).items():
        assert graded(**{key: value}) == both, key
    monkeypatch.setattr(saved_grades, "_own_code", lambda: "a new version")
    assert graded() == both


def test_a_grade_is_reused_only_for_the_same_files(graded):
    graded()
    for file, regraded in [
        ("class/ann/data/c.json", ["ann"]),
        ("class/bo/agent.py", ["bo"]),
        ("class/bo/new.txt", ["bo"]),
        ("course.py", ["ann", "bo"]),
        ("class/cy/agent.py", ["cy"]),
    ]:
        write({file: "3"})
        assert graded() == regraded, file


def test_a_class_that_outgrows_its_shares_of_the_budget_is_graded_again(graded, monkeypatch):
    monkeypatch.setattr(grading, "LEAST_SHARES", 2)
    graded()
    write({"class/cy/agent.py": "3"})
    assert graded() == ["ann", "bo", "cy"]


def test_a_damaged_or_outdated_record_is_not_used(graded):
    graded(meanwhile={"class/ann/data/c.json": "3"})
    write({"class/ann/data/c.json": "2"})
    assert graded() == ["ann"]
    for file in saved_grades.FOLDER.glob("*.json"):
        file.write_bytes(file.read_bytes()[:20])
    assert graded() == ["ann", "bo"]
