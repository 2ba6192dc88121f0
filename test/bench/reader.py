"""A session that keeps reading a table while something else rebuilds it."""

import subprocess
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from drivers.database import Database, SqlError

# Long enough to leave the cores to the rebuild, and far shorter than any wait that matters.
PAUSE_SECONDS = 0.002


def read_until(stop: threading.Event, database: Database, query: str, times: list[float]) -> None:
    command = ["psql", "-XqAt", "--set=ON_ERROR_STOP=1", "--dbname", database.name]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
    ) as psql:
        assert psql.stdin and psql.stdout
        while not stop.wait(PAUSE_SECONDS):
            start = time.perf_counter()
            psql.stdin.write(f"SELECT count(*) FROM ({query}) found;\n".encode())
            if psql.stdout.readline() != b"1\n":
                raise SqlError(f"a reader did not get its row: {query}")
            times.append(time.perf_counter() - start)
    del times[0]  # it includes connecting


@contextmanager
def timed_reads(database: Database, query: str | None) -> Iterator[list[float]]:
    """Repeats the query of one row, if there is one.  The list ends up with each read's time."""
    times: list[float] = []
    stop = threading.Event()
    with ThreadPoolExecutor() as pool:
        reader = pool.submit(read_until, stop, database, query, times) if query else None
        try:
            yield times
        finally:
            stop.set()
    if reader:
        reader.result()
