"""A build in flight."""

import math
import os
import time
from collections.abc import Generator
from typing import Any

from . import _native
from ._binary import Binary

# Python runs its signal handlers only between calls into the library.
SECONDS_PER_WAIT = 0.05


class Job:
    """Wait for it, poll it, select on it or await it. Dropping it cancels the build."""

    def __init__(self, handle: _native.JobHandle) -> None:
        self._handle = handle

    def done(self) -> bool:
        """A job that failed or was cancelled is done too."""
        return bool(_native.job_wait(self._handle, 0))

    def wait(self, timeout: float | None = None) -> bool:
        """Waits at most `timeout` seconds, without the GIL, and says whether the job is done."""
        if timeout is not None and math.isnan(timeout):
            raise ValueError("the timeout is not a number")
        deadline = time.monotonic() + (math.inf if timeout is None else timeout)
        while (left := deadline - time.monotonic()) > 0:
            if _native.job_wait(self._handle, min(left, SECONDS_PER_WAIT)):
                return True
        return self.done()

    def result(self, timeout: float | None = None) -> Binary:
        """The binary, or the build's error. After TimeoutError or Ctrl-C the job goes on."""
        if not self.wait(timeout):
            raise TimeoutError(f"the build has not ended after {timeout} seconds")
        return Binary(_native.job_get_binary(self._handle))

    def cancel(self) -> None:
        """Ends the job at once, unless it is done. Work that another job is waiting for goes on."""
        _native.job_cancel(self._handle)

    def fileno(self) -> int:
        """Becomes readable when the job is done. The job owns it: do not read or close it."""
        return _native.job_get_fd(self._handle)

    def __await__(self) -> Generator[Any, None, Binary]:
        """Cancelling the task cancels the job."""
        return self._wait_in_loop().__await__()

    async def _wait_in_loop(self) -> Binary:
        import asyncio  # slow to import, and loaded already if this runs

        loop = asyncio.get_running_loop()
        ended = asyncio.Event()
        descriptor = os.dup(self.fileno())  # a loop has one reader for each descriptor
        try:
            loop.add_reader(descriptor, ended.set)
            await ended.wait()
        finally:
            loop.remove_reader(descriptor)
            os.close(descriptor)
            self.cancel()
        return self.result()


def finish(job: Job) -> Binary:
    """For blocking calls, whose job nobody else could cancel after Ctrl-C."""
    try:
        return job.result()
    finally:
        job.cancel()
