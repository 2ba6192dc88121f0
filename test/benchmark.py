#!/usr/bin/env python3
"""Times xform beside dbt on one server.  docs/performance.md has the method."""

import argparse
import os
import statistics
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from bench.suites import SOURCE_SCHEMAS, SUITES, Suite, Workload
from drivers.contents import Relation, fingerprint
from drivers.database import Database, scratch_database
from drivers.engines import Dbt, Engine, Target, Xform

ROW = "{:<44} {:>9} {:>9} {:>8} {:>7}"


@dataclass
class Measurement:
    seconds: float
    nodes: set[str]
    contents: dict[str, tuple[Relation, str]]


def measure(engine: Engine, workload: Workload) -> Measurement:
    seconds = 0.0
    nodes = set()
    for change in workload.changes:
        # The checkpoint keeps earlier writes out of this command's time.
        engine.database.run(f"{change}; CHECKPOINT")
        outcome = engine.execute(workload.command)
        if not outcome.succeeded:
            sys.exit(f"{engine.name} failed in '{workload.name}':\n{outcome.output[-3000:]}")
        seconds += outcome.seconds
        nodes |= {result.unique_id for result in outcome.results}
    return Measurement(seconds, nodes, fingerprint(engine.database, SOURCE_SCHEMAS))


def play(suite: Suite, sources: Database, dbt: Path | None, threads: int) -> list[Measurement]:
    """Runs the workloads in order on a copy of the sources, with dbt if given, else xform."""
    target = Target(threads=threads)
    with (
        scratch_database("bench", template=sources.name) as database,
        tempfile.TemporaryDirectory() as scratch,
    ):
        engine: Engine
        if dbt:
            engine = Dbt(suite.project, database, target, dbt, Path(scratch))
        else:
            engine = Xform(suite.project, database, target)
        return [measure(engine, workload) for workload in suite.workloads]


def differences(theirs: Measurement, ours: Measurement) -> Iterator[str]:
    yield from sorted(theirs.nodes ^ ours.nodes)
    for name in sorted(theirs.contents.keys() | ours.contents.keys()):
        if theirs.contents.get(name) != ours.contents.get(name):
            yield name


def report(title: str, goal: float | None, dbt: list[Measurement], ours: list[Measurement]) -> None:
    xform_seconds = statistics.median(measurement.seconds for measurement in ours)
    if not dbt:
        print(ROW.format(title, "", f"{xform_seconds:.2f} s", "", ""), flush=True)
        return

    for pair in zip(dbt, ours, strict=True):
        if different := list(differences(*pair)):
            sys.exit(f"{title}: dbt and xform disagree on {', '.join(different[:10])}")
    dbt_seconds = statistics.median(measurement.seconds for measurement in dbt)
    ratio = dbt_seconds / xform_seconds
    figures = f"{dbt_seconds:.2f} s", f"{xform_seconds:.2f} s", f"{ratio:.1f}x"
    print(ROW.format(title, *figures, f"{goal:g}x" if goal else ""), flush=True)


def run_suite(name: str, options: argparse.Namespace) -> None:
    dbt_rounds, xform_rounds = [], []
    with tempfile.TemporaryDirectory() as scratch, scratch_database("bench_sources") as sources:
        suite = SUITES[name](options.scale, Path(scratch))
        sources.run(f"{suite.setup};\nVACUUM ANALYZE")
        for _ in range(options.rounds):
            if not options.xform_only:
                dbt_rounds.append(play(suite, sources, options.dbt, options.threads))
            xform_rounds.append(play(suite, sources, None, options.threads))

    for i, workload in enumerate(suite.workloads):
        report(
            f"{name}: {workload.name}",
            workload.goal if options.scale == 1 else None,
            [measurements[i] for measurements in dbt_rounds],
            [measurements[i] for measurements in xform_rounds],
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=", ".join(SUITES))
    parser.add_argument("--dbt", type=Path, default="dbt", metavar="PROGRAM")
    parser.add_argument(
        "--scale", type=float, default=1.0, help="times the number of rows or models"
    )
    parser.add_argument("--rounds", type=int, default=1, help="report the median of this many")
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--xform-only", action="store_true", help="skip dbt, and so the row check")
    options = parser.parse_intermixed_args()
    if unknown := set(options.suites) - set(SUITES):
        parser.error(f"no suite is named {', '.join(unknown)}; there are {', '.join(SUITES)}")

    version = Database("postgres").run("SHOW server_version").strip()
    print(f"PostgreSQL {version}, {options.threads} threads, scale {options.scale:g}")
    print(ROW.format("", "dbt", "xform", "ratio", "goal"), flush=True)
    for name in options.suites or SUITES:
        run_suite(name, options)
    if not options.xform_only:
        print("Both ran the same nodes and built the same rows in every workload.")


if __name__ == "__main__":
    main()
