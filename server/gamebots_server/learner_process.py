"""The server's end of a learner's process: starts it on demand, and notices when it fails."""

import contextlib
import logging
import os
import queue
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from typing import Any

import safetensors.numpy

from gamebots.client.local_server import DETACHED
from gamebots.learner import Policy
from gamebots_server import ONE_THREAD
from gamebots_server.events import Event, Learned, LearnerFailed
from gamebots_server.home import Home
from gamebots_server.learner_messages import Feed, Report, read_messages, write_message

log = logging.getLogger("gamebots")

IDLE_SECONDS = 30.0
HANG_SECONDS = 120.0  # silent while it has work; a first compile on a busy machine fits well inside
_LAST_SECONDS = 35.0  # a learner gives itself less to save and exit


def spare_a_core(pids: list[int]) -> None:
    """However low their priority, learners that fill every core make replies wait for a turn."""
    if sys.platform == "linux":
        cores = sorted(os.sched_getaffinity(0))
        if len(pids) >= len(cores) > 1:
            del cores[os.getpid() % len(cores)]
        for pid in pids:
            with contextlib.suppress(OSError):  # it has just exited
                os.sched_setaffinity(pid, cores)


class LearnerProcess:
    """Its threads do all the waiting, so no call here blocks but `stop`."""

    def __init__(self, home: Home, name: str, policy: Policy, post: Callable[[Event], None]) -> None:
        self._home, self._name, self._policy, self._post = home, name, policy, post
        self._feeds: queue.SimpleQueue[Feed | None] = queue.SimpleQueue()
        self._child: subprocess.Popen[bytes] | None = None
        self._fed = self._learned = 0
        self._abandoned = 0  # feeds up to here were lost with a learner that failed
        self._heard = 0.0
        self._complaint: str | None = None
        self._feeder = threading.Thread(target=self._feed, daemon=True)
        self._feeder.start()

    @property
    def pid(self) -> int | None:
        child = self._child
        return child.pid if child and child.returncode is None else None

    def teach(self, feed: Feed) -> None:
        if self._fed == self._learned:
            self._heard = time.monotonic()
        self._fed = feed.fed
        self._feeds.put(feed)

    def kill_if_hung(self, now: float) -> None:
        child = self._child
        if child and self._learned < self._fed and now - self._heard > HANG_SECONDS:
            self._complaint = f"It gave no sign of life for {HANG_SECONDS:g} s."
            child.kill()

    def stop(self) -> None:
        """Returns once the bot is saved."""
        self._feeds.put(None)
        while self._feeder.is_alive():
            self._feeder.join(1.0)
            self.kill_if_hung(time.monotonic())

    def _feed(self) -> None:
        while True:
            try:
                feed = self._feeds.get(timeout=IDLE_SECONDS)
            except queue.Empty:
                if self._learned == self._fed:
                    self._dismiss()
                continue
            if feed is None:
                return self._dismiss()
            if self._child and self._child.poll() is not None:
                self._dismiss()
            if feed.fed <= self._abandoned:
                continue
            try:
                self._child = self._child or self._start()
            except OSError as error:
                self._fail(f"It could not be started: {error}")
                continue
            assert self._child.stdin
            with contextlib.suppress(OSError):  # the reader reports its death
                write_message(self._child.stdin, feed)

    def _dismiss(self) -> None:
        if self._child and self._child.stdin:
            with contextlib.suppress(OSError):
                self._child.stdin.close()
            self._reader.join(_LAST_SECONDS)
            self._child.kill()
            self._reader.join()
            self._child = None

    def _start(self) -> subprocess.Popen[bytes]:
        command = [
            sys.executable,
            "-P",
            "-m",
            "gamebots_server.learner_main",
            str(self._home.path),
            self._name,
        ]
        # Away from Ctrl-C, but in this session: Linux gives each session an equal share, whatever its nice.
        options: dict[str, Any] = {"process_group": 0}
        if sys.platform == "win32":
            options = {"creationflags": DETACHED["creationflags"] | subprocess.IDLE_PRIORITY_CLASS}
        pipe = subprocess.PIPE
        child = subprocess.Popen(command, stdin=pipe, stdout=pipe, env=os.environ | ONE_THREAD, **options)
        with contextlib.suppress(OSError):
            if sys.platform != "win32":
                os.setpriority(os.PRIO_PROCESS, child.pid, min(os.getpriority(os.PRIO_PROCESS, 0) + 10, 19))
        self._reader = threading.Thread(target=self._read, args=[child], daemon=True)
        self._reader.start()
        return child

    def _read(self, child: subprocess.Popen[bytes]) -> None:
        assert child.stdout
        try:
            with child.stdout:
                for report in read_messages(child.stdout, Report):
                    self._take(report)
        except Exception as error:  # it would otherwise block on a full pipe, with nobody to tell
            self._complaint = f"Its report could not be read: {error!r}"
            child.kill()
        if child.wait() or not (child.stdin and child.stdin.closed):  # the second: it was not dismissed
            self._fail(self._complaint or f"Its exit status was {child.returncode}.")

    def _take(self, report: Report) -> None:
        if report.error and report.error != self._complaint:
            log.warning("%s: %s", self._name, report.error)
        self._heard, self._complaint = time.monotonic(), report.error
        if report.policy is not None:
            known = self._policy
            policy = type(known)(known.spaces, known.settings, safetensors.numpy.load(report.policy))
            self._learned = max(self._learned, report.learned)
            self._post(Learned(self._name, report, policy))

    def _fail(self, reason: str) -> None:
        message = f"The learner failed, and will restart; games go on with the last good policy. {reason}"
        log.warning("%s: %s", self._name, message)
        self._learned = self._abandoned = self._fed
        self._post(LearnerFailed(self._name, message))
