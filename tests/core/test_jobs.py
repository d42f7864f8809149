"""Every kind of executor runs jobs and passes on their errors."""

import os
import time

import psutil
import pytest

from regretcheck.core.errors import InputError
from regretcheck.core.jobs import executor


@pytest.mark.parametrize(("jobs", "threads"), [(1, False), (2, False), (2, True)])
def test_results_and_errors_come_back(jobs, threads):
    with executor(jobs, threads=threads) as pool:
        assert list(pool.map(pow, [2, 3], [5, 2])) == [32, 9]
        assert isinstance(pool.submit(int, "x").exception(), ValueError)


def test_an_interrupt_ends_busy_workers():
    with pytest.raises(KeyboardInterrupt), executor(2) as pool:
        pid = pool.submit(os.getpid).result()
        busy = pool.submit(time.sleep, 3600)
        other = pool.submit(os.getpid).result()
        raise KeyboardInterrupt
    assert busy.done()
    assert not psutil.pid_exists(pid) and not psutil.pid_exists(other)


def test_no_workers_is_refused():
    with pytest.raises(InputError, match="at least 1"), executor(0):
        pass
