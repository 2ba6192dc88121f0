"""Each suite is a project, its sources, and workloads that run on it one after another."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from math import ceil
from pathlib import Path

from bench.generated import SOURCE_TABLES, write_seed, write_small_models

HERE = Path(__file__).resolve().parent
LARKSPUR = HERE.parents[1] / "docs/examples/larkspur"

# Neither engine writes to these, so they need no comparing.
SOURCE_SCHEMAS = ("raw", "truth", "world")


@dataclass(frozen=True)
class Workload:
    """The command runs once after each change, which is untimed SQL."""

    name: str
    command: str
    goal: float | None = None  # dbt's time over xform's, at scale 1
    changes: Sequence[str] = ("",)


@dataclass(frozen=True)
class Suite:
    project: Path
    setup: str
    workloads: list[Workload]


def script(path: Path, **variables: float) -> str:
    settings = "".join(f"\\set {name} {value}\n" for name, value in variables.items())
    return f"{settings}\\i '{path}'\n"


def small_models(scale: float, scratch: Path) -> Suite:
    write_small_models(scratch, ceil(1000 * scale))
    feeds = [f"raw.feed_{feed}" for feed in range(SOURCE_TABLES)]
    rows = "SELECT id, 'Item ' || id AS label, id * 37 AS cents FROM generate_series(1, 100) id"
    change = "".join(f"UPDATE {feed} SET cents = cents + 1;" for feed in feeds)
    return Suite(
        scratch,
        "CREATE SCHEMA raw;" + "".join(f"CREATE TABLE {feed} AS {rows};" for feed in feeds),
        [
            Workload("first build", "build", 25),
            Workload("every input changed", "build", 20, [change]),
            Workload("nothing changed", "build", 80),
        ],
    )


def star(scale: float, _scratch: Path) -> Suite:
    return Suite(
        HERE / "star",
        script(HERE / "star/setup.sql", rows=ceil(3_000_000 * scale)),
        [
            Workload("first build", "build", 2.5),
            Workload("one more day", "build", 2.5, ["CALL raw.sell(100, 100)"]),
            Workload("nothing changed", "build", 10),
            Workload("full refresh, no tests", "run --full-refresh", 2),
        ],
    )


def incremental(scale: float, _scratch: Path) -> Suite:
    batches = "run --select by_microbatch --event-time-start {} --event-time-end {}"
    return Suite(
        HERE / "incremental",
        script(HERE / "incremental/setup.sql", rows=ceil(1_000_000 * scale)),
        [
            Workload("first run of three models", "run --exclude by_microbatch"),
            Workload("microbatch, 30 days", batches.format("2026-06-01", "2026-07-01")),
            Workload("append", "run --select by_append", changes=["CALL raw.next_day()"]),
            Workload("merge", "run --select by_merge"),
            Workload("delete+insert", "run --select by_delete_insert"),
            Workload("microbatch, last 2 days", batches.format("2026-06-30", "2026-07-02")),
        ],
    )


def snapshots(scale: float, _scratch: Path) -> Suite:
    change = """
        UPDATE raw.accounts SET balance = balance + 1, updated_at = '2026-06-02' WHERE id % 100 = 0
    """
    return Suite(
        HERE / "snapshots",
        script(HERE / "snapshots/setup.sql", rows=ceil(1_000_000 * scale)),
        [Workload("first run", "snapshot", 2), Workload("1% changed", "snapshot", 3, [change])],
    )


def seed(scale: float, scratch: Path) -> Suite:
    write_seed(scratch, ceil(50_000 * scale))
    return Suite(scratch, "", [Workload("first load", "seed", 100)])


def larkspur(scale: float, _scratch: Path) -> Suite:
    return Suite(
        LARKSPUR,
        script(LARKSPUR / "generator/generate.sql", scale=scale) + "CALL world.feed('2026-10-01')",
        [
            Workload("first build", "build", 2.5),
            Workload("the last late uploads", "build", changes=["CALL world.feed('2026-10-04')"]),
        ],
    )


def larkspur_history(scale: float, _scratch: Path) -> Suite:
    """The catalogue has one size, so here the scale shortens the summer."""
    mornings = [date(2026, 6, 1) + timedelta(day) for day in range(ceil(126 * min(scale, 1)))]
    changes = [f"CALL world.feed_catalogue('{morning}')" for morning in mornings]
    return Suite(
        LARKSPUR,
        script(LARKSPUR / "generator/generate.sql", scale=0.001),
        [Workload(f"{len(changes)} daily snapshot runs", "snapshot", 30, changes)],
    )


SUITES: dict[str, Callable[[float, Path], Suite]] = {
    "models": small_models,
    "star": star,
    "incremental": incremental,
    "snapshots": snapshots,
    "seed": seed,
    "larkspur": larkspur,
    "history": larkspur_history,
}
