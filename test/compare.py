#!/usr/bin/env python3
"""Builds a project folder with dbt and with xform, and reports where they differ.

Both start from an empty database on the server that the PG* variables name.  The project's
packages must be installed already.  The exit status is 1 if anything differs.
"""

import argparse
import shlex
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from drivers.contents import Relation, checksum, relations, row_text
from drivers.database import Database, scratch_database
from drivers.engines import Dbt, Engine, NodeResult, Outcome, Target, Xform

SAMPLE_ROWS = 3
ROWS_SEARCHED_FOR_SAMPLES = 100_000
OUTPUT_LINES_SHOWN = 15


def indented(text: str) -> str:
    return "".join(f"\n    {line[:300]}" for line in text.splitlines()[-OUTPUT_LINES_SHOWN:])


def verdict(result: NodeResult | None) -> str:
    if result is None:
        return "absent"
    if result.status in ("fail", "warn") and result.failures is not None:
        return f"{result.status} {result.failures}"
    return "success" if result.status == "reused" else result.status


def tally(outcome: Outcome) -> str:
    counts = Counter(result.status for result in outcome.results)
    statuses = ", ".join(f"{count} {status}" for status, count in sorted(counts.items()))
    ending = "succeeded" if outcome.succeeded else "failed"
    return f"{ending} in {outcome.seconds:.2f} s: {statuses or 'no nodes'}"


def outcome_differences(dbt: Outcome, xform: Outcome) -> Iterator[str]:
    for name, outcome in ("dbt", dbt), ("xform", xform):
        if not outcome.succeeded and not outcome.results:
            yield f"{name} stopped before any node{indented(outcome.output)}"
            return
    if dbt.succeeded != xform.succeeded:
        yield f"only {'xform' if dbt.succeeded else 'dbt'} failed"

    theirs = {result.unique_id: result for result in dbt.results}
    ours = {result.unique_id: result for result in xform.results}
    for unique_id in sorted(theirs.keys() | ours.keys()):
        pair = theirs.get(unique_id), ours.get(unique_id)
        if verdict(pair[0]) != verdict(pair[1]):
            errors = [r.message for r in pair if r and r.message and r.status in ("error", "fail")]
            yield f"{unique_id}: dbt {verdict(pair[0])}, xform {verdict(pair[1])}" + "".join(
                map(indented, errors)
            )


def shape_differences(theirs: Relation, ours: Relation) -> Iterator[str]:
    their_types, our_types = dict(theirs.columns), dict(ours.columns)
    if theirs.kind != ours.kind:
        yield f"dbt made a {theirs.kind}, xform a {ours.kind}"
    if list(their_types) != list(our_types):
        yield f"dbt has the columns {list(their_types)}, xform {list(our_types)}"
    for column, their_type in their_types.items():
        if our_types.get(column, their_type) != their_type:
            yield f"{column} is {their_type} from dbt, {our_types[column]} from xform"


def row_differences(dbt: Database, xform: Database, name: str, columns: list[str]) -> Iterator[str]:
    def differ(chosen: list[str]) -> bool:
        return checksum(dbt, name, chosen) != checksum(xform, name, chosen)

    if not differ(columns):
        return
    culprits = [column for column in columns if differ([column])] or columns
    query = f"SELECT to_json({row_text(culprits)}) FROM {name} LIMIT {ROWS_SEARCHED_FOR_SAMPLES}"
    theirs, ours = (Counter(db.attempt(query).stdout.splitlines()) for db in (dbt, xform))
    samples = [
        f"only {engine}: {row}"
        for engine, rows in (("dbt", theirs - ours), ("xform", ours - theirs))
        for row in sorted(rows)[:SAMPLE_ROWS]
    ]
    yield f"rows differ in {', '.join(culprits)}" + indented("\n".join(samples))


def database_differences(dbt: Database, xform: Database, ignored: list[str]) -> Iterator[str]:
    theirs, ours = relations(dbt), relations(xform)
    print(f"relations: {len(theirs)} from dbt, {len(ours)} from xform")
    for name in sorted(theirs.keys() | ours.keys()):
        if name not in theirs or name not in ours:
            yield f"{name}: only {'dbt' if name in theirs else 'xform'} built it"
            continue
        shared = dict(ours[name].columns).keys() - set(ignored)
        columns = [column for column, _ in theirs[name].columns if column in shared]
        for difference in shape_differences(theirs[name], ours[name]):
            yield f"{name}: {difference}"
        for difference in row_differences(dbt, xform, name, columns):
            yield f"{name}: {difference}"


def run_commands(engine: Engine, options: argparse.Namespace) -> list[Outcome]:
    if options.setup:
        engine.database.run(options.setup.read_text())
    variables = f" --vars {shlex.quote(options.vars)}" if options.vars else ""
    return [engine.execute(command + variables) for command in options.commands]


def compare(options: argparse.Namespace, stack: ExitStack) -> Iterator[str]:
    env = dict(setting.split("=", 1) for setting in options.env)
    target = Target(options.target, options.schema, options.threads, env)
    scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))

    # Models may store the database's name, so both build in one of the same name.
    with scratch_database("compare") as database:
        dbt_outcomes = run_commands(
            Dbt(options.project, database, target, options.dbt, scratch), options
        )
        theirs = stack.enter_context(scratch_database("compare_dbt", database.name, options.keep))
    ours = stack.enter_context(scratch_database("compare", keep=options.keep))
    xform_outcomes = run_commands(Xform(options.project, ours, target), options)

    for command, dbt, xform in zip(options.commands, dbt_outcomes, xform_outcomes, strict=True):
        print(f"{command}\n  dbt   {tally(dbt)}\n  xform {tally(xform)}")
        yield from outcome_differences(dbt, xform)
    yield from database_differences(theirs, ours, options.ignore_column)
    if options.keep:
        print(f"kept the databases {theirs.name} and {ours.name}")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("project", type=Path, help="the folder of dbt_project.yml")
    add("commands", nargs="*", default=["build"], help="dbt command lines, such as 'run -s a+'")
    add("--dbt", type=Path, default="dbt", metavar="PROGRAM")
    add("--vars", metavar="JSON", help="given to every command")
    add("--env", action="append", default=[], metavar="NAME=VALUE", help="for env_var()")
    add("--setup", type=Path, metavar="FILE", help="SQL to run first, to make the sources")
    add("--target", default=Target.name, help="the target's name")
    add("--schema", default=Target.schema, help="the target's schema")
    add("--threads", type=int, default=Target.threads)
    add("--ignore-column", action="append", default=[], metavar="NAME", help="such as a clock's")
    add("--keep", action="store_true", help="leave both databases on the server")
    options = parser.parse_intermixed_args()
    if not (options.project / "dbt_project.yml").is_file():
        parser.error(f"{options.project} has no dbt_project.yml")
    return options


def main() -> int:
    count = 0
    with ExitStack() as stack:
        for difference in compare(parse_arguments(), stack):
            print(f"* {difference}", flush=True)
            count += 1
    print(f"differences: {count}")
    return 1 if count else 0


if __name__ == "__main__":
    sys.exit(main())
