"""Checks as pytest items: collecting them from claim files, and carrying their results home."""

import base64
import os
import pickle
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from ...core.results import Result, Verdict
from ...core.settings import DEFAULT_SEED, Profile, Settings
from ...core.testing import CheckCase
from . import SUITE

if TYPE_CHECKING:
    from ..claim_files import ClaimFiles

_READER: "pytest.StashKey[ClaimFiles]" = pytest.StashKey()


def settings_of(config: pytest.Config) -> Settings:
    seed = config.getoption("regret_seed")
    profile = Profile(config.getoption("regret_profile"))
    return Settings(DEFAULT_SEED if seed is None else seed, profile)


class ClaimItem(pytest.Item):
    """One claim of a user's file."""

    def __init__(self, *, case: CheckCase, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.case = case

    def runtest(self) -> None:
        self.case()

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        if excinfo.errisinstance(pytest.fail.Exception):
            return str(excinfo.value)
        return super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"claim {self.name}"


class ClaimFile(pytest.File):
    """A file of claims. One that cannot be read is a single failing item, so the others run."""

    def collect(self) -> Iterator[ClaimItem]:
        from ..claim_files import ClaimFiles

        reader = self.config.stash.setdefault(_READER, ClaimFiles())
        path = Path(os.path.relpath(self.path, self.config.invocation_params.dir))
        for check in reader.checks(path, named=self.session.isinitpath(self.path)):
            yield ClaimItem.from_parent(self, name=check.id, case=CheckCase(check))


def _case_of(item: pytest.Item) -> CheckCase | None:
    if isinstance(item, ClaimItem):
        return item.case
    parameters = item.callspec.params.values() if hasattr(item, "callspec") else ()
    return next((value for value in parameters if isinstance(value, CheckCase)), None)


class CheckRunner:
    """Gives each check the run's settings, and puts its result on its test report.

    Checks are counted before `-k` and the like deselect any, and every xdist worker counts them
    all. So a check has the same share of the budget however the run is cut up.
    """

    def __init__(self, config: pytest.Config, items: list[pytest.Item]) -> None:
        self.settings = settings_of(config)
        self.cases = {item: case for item in items if (case := _case_of(item))}
        self.places = {item: place for place, item in enumerate(self.cases)}

    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        if case := self.cases.get(item):
            case.settings, case.n_checks, case.result = self.settings, len(self.cases), None

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, Any, Any]:
        report = yield
        if case := self.cases.get(item):
            report.regretcheck_suite = item.path.parent.resolve() == SUITE
            result = case.result if call.when == "call" else None
            if case.result is None and report.failed and call.excinfo:
                summary = f"the test stopped before it had a result: {call.excinfo.exconly()}"
                result = Result(case.check.id, Verdict.ERROR, summary)
            if result is not None:
                # xdist sends a report's attributes to the controller, if they are plain values.
                packed = base64.b64encode(pickle.dumps(result)).decode()
                report.regretcheck_result = (self.places[item], packed)
        return report


def result_on(report: pytest.TestReport) -> tuple[int, Result] | None:
    """Return the place in the collection, and the result, that `CheckRunner` put on a report."""
    if not hasattr(report, "regretcheck_result"):
        return None
    place, packed = report.regretcheck_result
    return place, pickle.loads(base64.b64decode(packed))
