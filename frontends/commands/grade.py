"""`regretcheck grade`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from ...core.results import Result, Verdict
from ...core.running import run_checks
from ...core.settings import DEFAULT_SEED, Profile, Settings
from ...core.wording import show_value, tally
from ...gate.examination import CHECKS
from ...gate.grading import submissions, table
from ...gate.hosting.target import FILE_SUFFIXES, Options
from ...reports.files import write_files
from ...reports.tables import to_csv
from .. import policy_options as policy
from ..discovery import files_under
from ..finishing import finish
from ..options import DEFAULT_JOBS, Jobs, JsonFile, ProfileOption, ReportFolder, Seed, output_file
from ..policy_options import DEFAULTS
from ..terminal import printable, progress


def grade(
    files: Annotated[
        list[str],
        typer.Argument(metavar="FILE", help="Submissions: .py or .ipynb files, or folders."),
    ],
    name: Annotated[
        str, typer.Option("--name", metavar="NAME", help="The class that each file defines.")
    ],
    spec: policy.As,
    select: policy.Select = DEFAULTS.select,
    update: policy.Update = DEFAULTS.update,
    arguments: policy.Arguments = None,
    setup: policy.Setup = None,
    rewards: policy.RewardsOption = None,
    tolerance: policy.Tolerance = DEFAULTS.tolerance,
    timeout: policy.Timeout = DEFAULTS.timeout,
    memory: policy.Memory = DEFAULTS.memory,
    python: policy.Python = None,
    csv: Annotated[
        Path | None,
        typer.Option(
            "--csv", metavar="FILE", callback=output_file, help="Write a row for each file."
        ),
    ] = None,
    json: JsonFile = None,
    report: ReportFolder = None,
    seed: Seed = DEFAULT_SEED,
    profile: ProfileOption = Profile.QUICK,
    jobs: Jobs = DEFAULT_JOBS,
) -> None:
    """Gate many submissions, and write one table of the results.

    \b
    Examples:
      regretcheck grade submissions/*/agent.py --name Agent --as ucb1 --csv marks.csv
      regretcheck grade week3/ --name Thompson --as thompson --report report/
    """
    settings = Settings(seed, profile, jobs)
    options = Options(select, update, arguments, setup, rewards, tolerance, timeout, memory, python)
    checks = submissions([file for path in files for file in _files_in(path)], name, spec, options)
    with progress("Grading", len(checks)) as advance:
        results = run_checks(checks, settings, advance)
    if csv is not None:
        write_files({csv: to_csv(table(results))})
    finish(results, settings, json, report, show=_print_marks)


def _files_in(path: str) -> list[str]:
    """Return a folder's submissions, and name its other files, so that no student is missed."""
    files = [str(file) for file in files_under(Path(path))]
    if others := [file for file in files if not file.endswith(FILE_SUFFIXES)]:
        typer.echo(printable(f"Not .py or .ipynb, so left out: {show_value(others)}"), err=True)
    return [file for file in files if file.endswith(FILE_SUFFIXES)] or [path]


def _print_marks(results: Sequence[Result]) -> None:
    """Print a line for each file, with a mark for each check."""
    marks = {Verdict.PASS: ".", Verdict.FAIL: "F", Verdict.ERROR: "E", Verdict.UNCHECKED: "?"}
    for result in results:
        verdict = typer.style(f"{result.verdict:<5}", fg="green" if result.as_expected else "red")
        ran = {c["id"]: marks[c["verdict"]] for c in result.details.get("checks", ()) if c["ran"]}
        checks = "".join(ran.get(name, "-") for name in CHECKS)
        typer.echo(f"{verdict}  {checks}  {printable(result.id)}: {printable(result.summary)}")
    typer.echo(f"\nThe marks stand for: {', '.join(CHECKS)}. A dash was not run.")
    typer.secho(f"{tally(results)}.", bold=True)
