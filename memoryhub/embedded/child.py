"""A child process that does not outlive its parent, and that a later parent can find if it does."""

import ctypes
import logging
import os
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from memoryhub.embedded.folder import DataFolder

STOP_SECONDS = 30
PR_SET_PDEATHSIG = 1

logger = logging.getLogger(__name__)


@dataclass
class Child:
    name: str
    command: Sequence[str | Path]
    folder: DataFolder
    cwd: Path | None = None
    env: Mapping[str, str] | None = None
    user: tuple[int, int] | None = None
    stop_signal: signal.Signals = signal.SIGTERM
    log: Path | None = None
    stale_files: Sequence[Path] = ()
    process: subprocess.Popen[bytes] | None = field(default=None, init=False)

    @property
    def pid_file(self) -> Path:
        return self.folder.run / f"{self.name}.pid"

    @property
    def running(self) -> bool:
        return self.process is not None and self.process.poll() is None

    def start(self) -> None:
        self.end_leftover()
        for file in self.stale_files:
            file.unlink(missing_ok=True)
        uid, gid = self.user or (None, None)
        libc = ctypes.CDLL(None)
        with self.log.open("ab") if self.log else nullcontext() as log:
            self.process = subprocess.Popen(
                self.command,
                cwd=self.cwd,
                env=self.env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                user=uid,
                group=gid,
                extra_groups=[] if self.user else None,
                # Ctrl-C reaches the parent alone, which stops its children in order. A new session would do that too,
                # but Linux shares the CPU evenly between sessions, whatever a worker's --nice.
                process_group=0,
                preexec_fn=(lambda: libc.prctl(PR_SET_PDEATHSIG, self.stop_signal))
                if sys.platform == "linux"
                else None,
            )
        self.pid_file.write_text(_identity(psutil.Process(self.process.pid)))

    def ask_to_stop(self) -> None:
        if self.process:
            self.process.send_signal(self.stop_signal)

    def wait_or_kill(self, seconds: float = STOP_SECONDS) -> None:
        """Wait for the process to end, then kill whatever is left of its group."""
        if self.process is None:
            return
        try:
            self.process.wait(seconds)
        except subprocess.TimeoutExpired:
            logger.warning("%s did not stop within %s seconds; killing it", self.name, seconds)
        _kill_group(self.process.pid)
        self.process.wait()
        self.process = None
        self.pid_file.unlink(missing_ok=True)

    def stop(self) -> None:
        self.ask_to_stop()
        self.wait_or_kill()

    def end_leftover(self) -> None:
        """End the process that a killed parent left behind, unless its id now belongs to another."""
        with suppress(FileNotFoundError, ValueError, psutil.Error):
            recorded = self.pid_file.read_text()
            process = psutil.Process(int(recorded.partition(" ")[0]))
            if _identity(process) == recorded:
                if process.status() != psutil.STATUS_ZOMBIE:
                    process.send_signal(self.stop_signal)
                    psutil.wait_procs([process], timeout=5)
                _kill_group(process.pid)
        self.pid_file.unlink(missing_ok=True)


def _identity(process: psutil.Process) -> str:
    return f"{process.pid} {process.create_time()}"


def _kill_group(leader: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGKILL)
