"""The process in which one bot learns. It saves and exits when its standard input closes."""

import contextlib
import os
import queue
import sys
import threading
import time
from typing import IO

import numpy as np
import safetensors.numpy

from gamebots.steps import Steps, record_width
from gamebots_server.home import Home
from gamebots_server.learner_messages import Feed, Report, read_messages, write_message
from gamebots_server.study import SAVE_SECONDS, Study

_PUBLISH_SECONDS = 0.05
_LAST_SECONDS = 30.0  # to finish and save, once the server has gone


class Inbox(queue.SimpleQueue[Feed | None]):
    is_closed = False  # if so, None ends it


class Learning:
    def __init__(self, study: Study, inbox: Inbox, reports: IO[bytes]) -> None:
        self._study, self._inbox, self._reports = study, inbox, reports
        self._fed = self._learned = self._saved = 0
        self._unsaved = False
        self._reported_at = 0.0
        self._error: str | None = None

    def run(self) -> None:
        learner, practising = self._study.learner, False
        while True:
            feeds = self._take(0.0 if practising else SAVE_SECONDS / 3)
            real = [feed for feed in feeds if feed]
            if real:
                self._add(real)
                # Once the server has gone, saving every step matters more than the updates still owed.
                while not self._inbox.is_closed and self._worked(learner.learn()):
                    pass
                self._learned = self._fed
            leaving = len(real) < len(feeds)
            asked = leaving or any(feed.save for feed in real)
            if asked or (self._unsaved and self._study.save_is_due):
                self._save()
            if leaving:
                return
            if real:
                self._report()
            was_practising, practising = (
                practising,
                not self._inbox.empty() or self._worked(learner.practise()),
            )
            if was_practising and not practising:
                self._report()

    def _take(self, seconds: float) -> list[Feed | None]:
        feeds = []
        with contextlib.suppress(queue.Empty):
            feeds.append(self._inbox.get(timeout=seconds))
            while True:
                feeds.append(self._inbox.get_nowait())
        return feeds

    def _add(self, feeds: list[Feed]) -> None:
        study, card, last = self._study, self._study.card, feeds[-1]
        records = np.frombuffer(bytearray().join(feed.records for feed in feeds), np.float32)
        if len(records):
            steps = Steps(study.learner.spaces, records.reshape(-1, record_width(study.learner.spaces)))
            study.note(steps, *(feed.parts for feed in feeds))
            study.learner.add(steps)
        self._fed, card.steps, card.dropped = last.fed, last.steps, last.dropped
        self._unsaved = True

    def _worked(self, updates: int) -> bool:
        if updates:
            self._study.card.updates += updates
            self._unsaved = True
            if self._study.save_is_due:
                self._save()
            elif time.monotonic() - self._reported_at >= _PUBLISH_SECONDS:
                self._report()
        return updates > 0

    def _save(self) -> None:
        try:
            self._study.save()
            self._error, self._unsaved = None, False
        except OSError as error:
            self._error = f"The bot cannot be saved, and its last save is kept: {error}"
        self._saved = self._fed
        self._report()

    def _report(self) -> None:
        study, card = self._study, self._study.card
        study.check_sane()
        self._reported_at = time.monotonic()
        tensors = study.learner.policy.tensors
        policy = safetensors.numpy.save({name: np.asarray(t, order="C") for name, t in tensors.items()})
        report = Report(self._learned, self._saved, card.updates, card.returns, self._error, policy)
        with contextlib.suppress(OSError):  # the server has gone, and the inbox will say so
            write_message(self._reports, report)


def _listen(inbox: Inbox) -> None:
    # Not sys.stdin, whose lock this thread would still hold when the interpreter exits.
    for feed in read_messages(os.fdopen(os.dup(0), "rb"), Feed):
        inbox.put(feed)
    inbox.is_closed = True
    inbox.put(None)
    time.sleep(_LAST_SECONDS)
    os._exit(1)


def main(home: Home, name: str) -> None:
    reports = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # a learner that prints must not garble the reports
    inbox = Inbox()
    threading.Thread(target=_listen, args=[inbox], daemon=True).start()
    np.seterr(all="ignore")
    with home.learner_lock(name):
        try:
            # If the server died before this lock was taken, the bot may have a new owner: this then raises.
            write_message(reports, Report(0, 0, 0, [], None, None))
            Learning(Study(home.bots / name), inbox, reports).run()
        except Exception as error:
            with contextlib.suppress(OSError):
                write_message(reports, Report(0, 0, 0, [], f"{type(error).__name__}: {error}", None))
            raise
    os._exit(0)  # all is saved, and tearing down the compiler only keeps the server waiting


if __name__ == "__main__":
    main(Home(sys.argv[1]), sys.argv[2])
