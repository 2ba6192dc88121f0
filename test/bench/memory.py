"""The peak private memory of the processes that take part in a command.  It needs Linux."""

import os
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from drivers.database import Database

SECONDS_BETWEEN_SAMPLES = 0.02

# The first pattern that a process's title matches gives its role.
ROLES = {
    "leader": r"postgres: .*xform leader",
    "worker": r"postgres: .*xform worker",
    "caller": r"postgres: .*\[local\]",
    "client": r"xform\0",
}


def status_number(pid: int, field: str) -> int:
    """Zero if the process has ended and no longer has the field."""
    found = re.search(rf"^{field}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text(), re.MULTILINE)
    return int(found[1]) if found else 0


def children(pid: int) -> list[int]:
    return [int(child) for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def sample(parents: list[int], peaks: dict[str, int]) -> None:
    for pid in (child for parent in parents for child in children(parent)):
        with suppress(FileNotFoundError, ProcessLookupError):
            title = Path(f"/proc/{pid}/cmdline").read_text()
            if role := next((role for role in ROLES if re.match(ROLES[role], title)), None):
                peaks[role] = max(peaks.get(role, 0), status_number(pid, "RssAnon") // 1024)


@contextmanager
def peak_memory(database: Database) -> Iterator[dict[str, int]]:
    """Fills a dict with megabytes by role while the block runs.  Shared buffers do not count."""
    checkpointer = "SELECT pid FROM pg_stat_activity WHERE backend_type = 'checkpointer'"
    parents = [status_number(int(database.run(checkpointer)), "PPid"), os.getpid()]
    peaks: dict[str, int] = {}
    done = threading.Event()

    def watch() -> None:
        while not done.wait(SECONDS_BETWEEN_SAMPLES):
            sample(parents, peaks)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield peaks
    finally:
        done.set()
        watcher.join()
