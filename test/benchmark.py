#!/usr/bin/env python3
"""Times xform beside dbt and SQLMesh on one server.  docs/performance.md has the method."""

import argparse
import os
import shutil
import statistics
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from bench.memory import peak_memory
from bench.reader import timed_reads
from bench.suites import SUITES, UNCOMPARED_SCHEMAS, Suite, Workload
from drivers.contents import fingerprints
from drivers.database import Database, scratch_database
from drivers.engines import Client, Dbt, Engine, SqlMesh, Target, Xform

ROW = "{:<44} {:<8} {:>10} {:>10} {:>8} {:>6}"


@dataclass
class Measurement:
    seconds: float
    nodes: set[str]
    contents: dict[str, str] = field(default_factory=dict)
    megabytes: dict[str, int] = field(default_factory=dict)


def measure(engine: Engine, project: Path, workload: Workload) -> Measurement:
    outcomes = []
    if workload.edit:
        with (project / workload.edit).open("a") as file:
            file.write("where id > 1\n")
    with timed_reads(engine.database, workload.reader) as reads:
        for change in workload.changes:
            # The checkpoint keeps earlier writes out of this command's time.
            engine.database.run(f"{change}; CHECKPOINT")
            outcomes.append(engine.execute(workload.command))
            if not outcomes[-1].succeeded:
                sys.exit(f"'{workload.name}' failed:\n{outcomes[-1].output[-3000:]}")
    return Measurement(
        max(reads) if workload.reader else sum(outcome.seconds for outcome in outcomes),
        {result.unique_id for outcome in outcomes for result in outcome.results},
    )


def measure_to_compare(engine: Engine, project: Path, workload: Workload) -> Measurement:
    measurement = measure(engine, project, workload)
    if workload.answer and isinstance(engine, Dbt):
        return Measurement(measurement.seconds, set(), workload.answer(engine.artifacts))
    measurement.contents = fingerprints(engine.database, UNCOMPARED_SCHEMAS)
    return measurement


def measure_with_memory(engine: Engine, project: Path, workload: Workload) -> Measurement:
    with peak_memory(engine.database) as megabytes:
        measurement = measure(engine, project, workload)
    measurement.megabytes = megabytes
    return measurement


def play(
    player: str, suite: Suite, sources: Database, options: argparse.Namespace
) -> list[Measurement]:
    """Runs the workloads in order, on copies of the sources and of the project."""
    target = Target(threads=options.threads)
    workloads = suite.workloads
    with (
        scratch_database("bench", template=sources.name) as database,
        tempfile.TemporaryDirectory() as folder,
    ):
        scratch = Path(folder)
        project = shutil.copytree(suite.project, scratch / "project")
        engine: Engine
        if player == "dbt":
            engine = Dbt(project, database, target, options.dbt, scratch)
        elif player == "SQLMesh":
            engine = SqlMesh(project, database, target, options.sqlmesh, scratch)
            workloads = workloads[:1]
        elif suite.through_client:
            engine = Client(project, database, target, scratch)
        else:
            engine = Xform(project, database, target)
        take = measure_with_memory if suite.alone else measure_to_compare
        return [take(engine, project, workload) for workload in workloads]


def differences(theirs: Measurement, ours: Measurement) -> Iterator[str]:
    if theirs.nodes:  # SQLMesh does not say
        yield from sorted(theirs.nodes ^ ours.nodes)
    for name in sorted(theirs.contents.keys() | ours.contents.keys()):
        if theirs.contents.get(name) != ours.contents.get(name):
            yield name


def median_seconds(rounds: list[list[Measurement]], step: int) -> float:
    return statistics.median(measurements[step].seconds for measurements in rounds)


def report(
    title: str, goal: float | None, rounds: dict[str, list[list[Measurement]]], step: int
) -> None:
    ours = median_seconds(rounds["xform"], step)
    peers = [name for name, played in rounds.items() if name != "xform" and step < len(played[0])]
    if not peers:
        print(ROW.format(title, "", "", f"{ours:.3f} s", "", ""), flush=True)
    if megabytes := rounds["xform"][0][step].megabytes:
        peaks = ", ".join(f"{role} {peak} MB" for role, peak in sorted(megabytes.items()))
        print(f"    peak private memory: {peaks}", flush=True)
    for peer in peers:
        for their_round, our_round in zip(rounds[peer], rounds["xform"], strict=True):
            if different := list(differences(their_round[step], our_round[step])):
                sys.exit(f"{title}: {peer} and xform disagree on {', '.join(different[:10])}")
        theirs = median_seconds(rounds[peer], step)
        figures = f"{theirs:.3f} s", f"{ours:.3f} s", f"{theirs / ours:.1f}x"
        wanted = f"{goal:g}x" if goal and peer == "dbt" else ""
        print(ROW.format(title, peer, *figures, wanted), flush=True)


def run_suite(name: str, options: argparse.Namespace) -> None:
    with tempfile.TemporaryDirectory() as scratch, scratch_database("bench_sources") as sources:
        suite = SUITES[name](options.scale, Path(scratch))
        peers = ["dbt", "SQLMesh"] if suite.with_sqlmesh and options.sqlmesh else ["dbt"]
        players = ["xform"] if options.xform_only or suite.alone else [*peers, "xform"]
        rounds: dict[str, list[list[Measurement]]] = {player: [] for player in players}

        sources.run(f"{suite.setup};\nVACUUM ANALYZE")
        for player in players * options.rounds:
            rounds[player].append(play(player, suite, sources, options))

    for step, workload in enumerate(suite.workloads):
        goal = workload.goal if options.scale == 1 else None
        report(f"{name}: {workload.name}", goal, rounds, step)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=", ".join(SUITES))
    parser.add_argument("--dbt", type=Path, default="dbt", metavar="PROGRAM")
    parser.add_argument("--sqlmesh", type=Path, metavar="PROGRAM", help="a second peer")
    parser.add_argument(
        "--scale", type=float, default=1.0, help="times the number of rows or models"
    )
    parser.add_argument("--rounds", type=int, default=1, help="report the median of this many")
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--xform-only", action="store_true", help="no peers, and no row check")
    options = parser.parse_intermixed_args()
    if unknown := set(options.suites) - set(SUITES):
        parser.error(f"no suite is named {', '.join(unknown)}; there are {', '.join(SUITES)}")

    version = Database("postgres").run("SHOW server_version").strip()
    print(f"PostgreSQL {version}, {options.threads} threads, scale {options.scale:g}")
    print(ROW.format("", "peer", "its time", "xform", "ratio", "goal"), flush=True)
    for name in options.suites or SUITES:
        run_suite(name, options)
    if not options.xform_only:
        print("All gave the same results in every workload.")


if __name__ == "__main__":
    main()
