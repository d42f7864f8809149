"""However a class is laid out, no student is lost, and a helper is not taken for a student."""

import tempfile
import zipfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from regretcheck.gate.hosting.archives import Tree
from regretcheck.gate.submissions import Roster

AGENT = "class Agent: pass\n"
STUDENTS = ["ann", "anna", "s1", "s10", "7", "Li Wei", ". Kumar", "李"]
ANSWERS = [AGENT, AGENT, "class Ucb: pass\n", "def (:", ""]
# What a student hands in. `{}` is their name, and None stands for their answer.
HAND_INS = [
    {"{}.py": None},
    {"{}_hw3.py": None, "{}_report.pdf": ""},
    {"{}.pdf": ""},
    {"{}/agent.py": None},
    {"{}/agent.py": None, "{}/plots.py": "", "{}/figs/a.png": ""},
    {"{}/src/agent.py": None, "{}/report/r.pdf": ""},
    {"{}/bandit_work.py": None, "{}/utils.py": ""},
    {"{}/agent.py": None, "{}/pyvenv.cfg": "", "{}/bin/activate_this.py": ""},
    {"{}/r.pdf": ""},
]
EXTRAS = ["README.txt", "handout/hw.pdf", "hw3.pdf", "utils.py", "marks.csv", "__MACOSX/._a.py"]


@st.composite
def classes(draw):
    """Return the files of a class, and those of them that each student handed in."""
    sections = draw(st.sampled_from([[""], ["submissions/"], ["A/", "B/"], ["", "late/", "x/y/"]]))
    files, owners = dict.fromkeys(draw(st.sets(st.sampled_from(EXTRAS))), ""), {}
    for student in draw(st.lists(st.sampled_from(STUDENTS), min_size=2, unique=True)):
        section, answer = draw(st.sampled_from(sections)), draw(st.sampled_from(ANSWERS))
        own = {
            section + name.format(student): answer if text is None else text
            for name, text in draw(st.sampled_from(HAND_INS)).items()
        }
        files, owners[student] = files | own, list(own)
    return files, owners


def write(top, files):
    for name, text in files.items():
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).write_text(text)


def rows(*paths):
    with Tree() as tree:
        return Roster(tree, [str(path) for path in paths], "Agent").submissions


@settings(max_examples=200, deadline=None)
@given(classes())
def test_nobody_is_lost_however_the_class_is_given(layout):
    files, owners = layout
    with tempfile.TemporaryDirectory() as folder:
        write(top := Path(folder, "class"), files)
        found = rows(top)
        if len(entries := sorted(top.iterdir())) > 1 or entries[0].is_dir():
            assert rows(*entries) == found
        places = {Path(row.id).relative_to(top): row for row in found}
    for student, own in owners.items():
        theirs = [p for p in places if any(Path(name).is_relative_to(p) for name in own)]
        assert theirs, student
        assert {Path(name) for name in own if files[name] == AGENT} <= set(theirs)
        assert not [p for p in theirs if p.name in ("plots.py", "figs", "activate_this.py")]
    for place, row in places.items():
        covered = [
            s for s, own in owners.items() if any(Path(n).is_relative_to(place) for n in own)
        ]
        assert len(covered) <= 1 or row.problem


@pytest.mark.parametrize(
    ("files", "students"),
    [
        ({"A/ann.py": AGENT, "A/bo.py": "", "B/cy.py": AGENT}, ["A/ann.py", "A/bo.py", "B/cy.py"]),
        (
            {"submissions/ann/agent.py": AGENT, "submissions/bo/r.pdf": "", "a.txt": ""},
            ["ann", "bo"],
        ),
        (
            {"ann.py": f"'With bo'\n{AGENT}", "bo/r.pdf": "", "cy.pdf": ""},
            ["ann.py", "bo", "cy.pdf"],
        ),
        (
            {"late/agent.py": AGENT, "late/bo.py": "def (:", "cy.py": AGENT},
            ["cy.py", "late", "late/bo.py"],
        ),
        ({"ann/hw3.py": AGENT, "ann/x.py": "", "ann/y/z.pdf": "", "bo/r.pdf": ""}, ["ann", "bo"]),
        ({"ann/agent.py": AGENT, "venv/pyvenv.cfg": "", "venv/lib/x.py": ""}, ["ann"]),
        ({"Benvenuto/pyvenv.cfg": "", "Benvenuto/r.pdf": "", "a.py": AGENT}, ["Benvenuto", "a.py"]),
        ({"ann_1_9_agent.py": AGENT, "_2_9_r.pdf": "", "_3_9_a.py": ""}, ["_2", "_3", "ann_1"]),
        (
            {"a_1_assignsubmission_file/a.py": "", ".b_2_assignsubmission_file/a.py": ""},
            [".b_2", "a_1"],
        ),
        (
            {
                "ann/agent.py": AGENT,
                "w3/index.html": "",
                "w3/results.json": "",
                "w3/summary.md": "",
            },
            ["ann"],
        ),
    ],
)
def test_who_gets_a_row(tmp_path, files, students):
    write(tmp_path, files)
    assert [row.student for row in rows(tmp_path)] == students


def test_some_of_a_class_have_the_rows_that_they_have_in_all_of_it(tmp_path):
    write(tmp_path, {"ann/agent.py": AGENT, "ann/x.py": "", "bo/src/agent.py": AGENT, "cy.py": ""})
    assert rows(tmp_path / "ann", tmp_path / "bo") == rows(tmp_path)[:2]


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_a_file_that_a_zip_holds_twice_has_two_rows(tmp_path):
    with zipfile.ZipFile(tmp_path / "class.zip", "w") as archive:
        for name in ("Li Wei/agent.py", "Li Wei/agent.py", "Ann/agent.py"):
            archive.writestr(name, AGENT)
    found = [(row.student, bool(row.problem)) for row in rows(tmp_path / "class.zip")]
    assert found == [("Ann", False), ("Li Wei", False), ("Li Wei", True)]
