"""Each suite is a project, its sources, and workloads that run on it one after another."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import partial
from math import ceil
from pathlib import Path
from shutil import copytree

from bench import answers, generated

HERE = Path(__file__).resolve().parent
LARKSPUR = HERE.parents[1] / "docs/examples/larkspur"

# The sources, and what SQLMesh keeps behind its views.
UNCOMPARED_SCHEMAS = ("raw", "truth", "world", "sqlmesh", "sqlmesh__analytics")

FEEDS = [f"raw.feed_{feed}" for feed in range(generated.SOURCE_TABLES)]
FEED_ROWS = "SELECT id, 'Item ' || id AS label, id * 37 AS cents FROM generate_series(1, 100) id"
CREATE_FEEDS = "CREATE SCHEMA raw;" + "".join(f"CREATE TABLE {f} AS {FEED_ROWS};" for f in FEEDS)
CHANGE_FEEDS = "".join(f"UPDATE {feed} SET cents = cents + 1;" for feed in FEEDS)


@dataclass(frozen=True)
class Workload:
    """The command runs once after each change, which is untimed SQL."""

    name: str
    command: str
    goal: float | None = None  # dbt's time over xform's, at scale 1
    changes: Sequence[str] = ("",)
    edit: str | None = None  # a file of the project to add a line to first
    reader: str | None = None  # a query to repeat meanwhile; its longest time is then the figure
    answer: Callable[[Path], dict[str, str]] | None = None  # to compare, from the target folder


@dataclass(frozen=True)
class Suite:
    project: Path
    setup: str
    workloads: list[Workload]
    through_client: bool = False
    with_sqlmesh: bool = False  # for the first workload
    alone: bool = False  # no peers; peak memory is reported instead


def script(path: Path, **variables: float) -> str:
    settings = "".join(f"\\set {name} {value}\n" for name, value in variables.items())
    return f"{settings}\\i '{path}'\n"


def small_models(scale: float, scratch: Path) -> Suite:
    generated.write_small_models(scratch, ceil(1000 * scale))
    return Suite(
        scratch,
        CREATE_FEEDS,
        [
            Workload("first build", "build", 25),
            Workload("every input changed", "build", 20, [CHANGE_FEEDS]),
            Workload("nothing changed", "build", 80),
        ],
        with_sqlmesh=True,
    )


def editing(scale: float, scratch: Path) -> Suite:
    workloads = [
        Workload("one model and its ancestors", "build --select +model_3_0"),
        Workload(
            "edit and build it",
            "build --select model_3_0",
            30,
            edit="models/layer_3/model_3_0.sql",
        ),
    ]
    return Suite(scratch, small_models(scale, scratch).setup, workloads, through_client=True)


def many_models(count: int, scale: float, scratch: Path) -> Suite:
    generated.write_small_models(scratch, ceil(count * scale))
    workloads = [
        Workload("first build", "build"),
        Workload("every input changed", "build", changes=[CHANGE_FEEDS]),
        Workload("nothing changed", "build"),
    ]
    return Suite(scratch, CREATE_FEEDS, workloads, through_client=True, alone=True)


def commands(scale: float, scratch: Path) -> Suite:
    count = ceil(500 * scale)
    generated.write_small_models(scratch, count)
    generated.write_checks(scratch, count)
    workloads = [
        Workload("first parse", "parse", 25, answer=answers.parents),
        Workload("ls", "ls --select +model_5_0+", 25),
        Workload("compile", "compile", 25, answer=answers.compiled_models),
        Workload("run", "run", 25),
        Workload("unit tests", "test --select test_type:unit", 25),
        Workload("source freshness", "source freshness", 25, answer=answers.freshness),
        Workload("docs generate", "docs generate", 25, answer=answers.catalog),
    ]
    return Suite(scratch, CREATE_FEEDS, workloads, through_client=True)


def macros(scale: float, scratch: Path) -> Suite:
    copytree(HERE / "macros", scratch, dirs_exist_ok=True)
    generated.write_reports(scratch, ceil(100 * scale))
    workloads = [
        Workload("compile", "compile", 25, answer=answers.compiled_models),
        Workload("run", "run", 25),
    ]
    return Suite(scratch, CREATE_FEEDS, workloads, through_client=True)


def shapes(scale: float, scratch: Path) -> Suite:
    copytree(HERE / "shapes", scratch, dirs_exist_ok=True)
    generated.write_chain(scratch, ceil(200 * scale))
    return Suite(
        scratch,
        script(HERE / "shapes/setup.sql", rows=ceil(2_000_000 * scale)),
        [
            Workload("a deep chain", "build --select chain", 25),
            Workload("wide rows", "build --select survey", 2),
            Workload("text keys", "build --select visitors visits", 2),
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
        with_sqlmesh=True,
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


def readers(scale: float, _scratch: Path) -> Suite:
    changes = ["UPDATE raw.accounts SET balance = balance + 1 WHERE id = 1"] * 5
    lookup = "SELECT balance FROM analytics.accounts WHERE id = 2"
    return Suite(
        HERE / "readers",
        script(HERE / "snapshots/setup.sql", rows=ceil(1_000_000 * scale)),
        [
            Workload("first build", "run"),
            Workload("longest read in 5 rebuilds", "run", changes=changes, reader=lookup),
        ],
    )


def partitions(days: int, goal: float | None, scale: float, _scratch: Path) -> Suite:
    """Days are of one size, so only the rest of the table grows with their number."""
    change = "UPDATE raw.events SET amount = amount + 1 WHERE happened_on = '2026-01-15'"
    one_day = "run --event-time-start 2026-01-15 --event-time-end 2026-01-16"
    return Suite(
        HERE / "partitions",
        script(HERE / "partitions/setup.sql", days=days, rows_a_day=ceil(100_000 * scale)),
        [
            Workload("first build", "run --vars '{strategy: append}'"),
            Workload("replace one day", one_day, goal, [change]),
        ],
    )


def seed(scale: float, scratch: Path) -> Suite:
    generated.write_seed(scratch, ceil(50_000 * scale))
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
    "editing": editing,
    "models-1k": partial(many_models, 1000),
    "models-10k": partial(many_models, 10_000),
    "commands": commands,
    "macros": macros,
    "shapes": shapes,
    "star": star,
    "incremental": incremental,
    "snapshots": snapshots,
    "readers": readers,
    "partitions-3m": partial(partitions, 30, None),
    "partitions-30m": partial(partitions, 300, 5),
    "seed": seed,
    "larkspur": larkspur,
    "history": larkspur_history,
}
