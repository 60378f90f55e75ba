"""Keep child processes running."""

import logging
import signal
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from types import FrameType

from memoryhub.embedded.child import Child

STEADY_SECONDS = 5
FIRST_DELAY_SECONDS = 0.25
LONGEST_DELAY_SECONDS = 8

logger = logging.getLogger(__name__)


class Supervisor:
    """Restarts a child that ended: at once if it had run steadily, else after a growing pause."""

    def __init__(self, children: Sequence[Child]) -> None:
        self.children = children
        self.started = {child.name: time.monotonic() for child in children}
        self.delay = {child.name: 0.0 for child in children}
        self.due: dict[str, float] = {}

    def restart_ended(self) -> None:
        for child in self.children:
            name, now = child.name, time.monotonic()
            if child.process and not child.running:
                logger.warning("%s ended with status %s; restarting it", name, child.process.returncode)
                child.wait_or_kill()
                self.delay[name] = restart_delay(now - self.started[name], self.delay[name])
                self.due[name] = now + self.delay[name]
            if name in self.due and now >= self.due[name]:
                del self.due[name]
                self.started[name] = now
                child.start()


def restart_delay(lifetime: float, last_delay: float) -> float:
    if lifetime >= STEADY_SECONDS:
        return 0
    return min(max(2 * last_delay, FIRST_DELAY_SECONDS), LONGEST_DELAY_SECONDS)


@contextmanager
def started(children: Sequence[Child]) -> Iterator[None]:
    """Start the children; on the way out, let them all drain at once."""
    try:
        for child in children:
            child.start()
        yield
    finally:
        for child in children:
            child.ask_to_stop()
        for child in children:
            child.wait_or_kill()


@contextmanager
def until_interrupted() -> Iterator[None]:
    """Leave the block on Ctrl-C, SIGTERM or hang-up. Further signals do not cut its clean-up short."""
    signals = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # nohup
        signals.append(signal.SIGHUP)

    def interrupt(number: int, frame: FrameType | None) -> None:
        for each in signals:
            signal.signal(each, signal.SIG_IGN)
        logger.info("Stopping, once the requests and jobs under way have finished")
        raise KeyboardInterrupt

    for each in signals:
        signal.signal(each, interrupt)
    with suppress(KeyboardInterrupt):
        yield
