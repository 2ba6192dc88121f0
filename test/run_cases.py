#!/usr/bin/env python3
"""Plays .case scenarios on xform or dbt and reports in TAP.  docs/development.md has the format."""

import argparse
import difflib
import shlex
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from drivers.database import SqlError, scratch_database
from drivers.engines import Dbt, Engine, NodeResult, Target, Xform

DEFAULT_PROJECT_FILE = "name: shop\nprofile: shop\n"
RECORDED_VERBS = ("run", "run-exact", "query")
OUTPUT_LINES_SHOWN = 40


class CaseFailure(Exception):
    """Carries the report of what went wrong."""


@dataclass
class Step:
    line: int
    verb: str
    argument: str
    body: str = ""

    @property
    def heading(self) -> str:
        return f"== {self.verb} {self.argument}".rstrip()


@dataclass
class Case:
    path: Path
    description: str
    steps: list[Step]

    @classmethod
    def read(cls, path: Path) -> "Case":
        case = cls(path, "", [])
        with path.open(encoding="utf-8") as lines:
            for number, line in enumerate(lines, 1):
                if line.startswith("== "):
                    verb, _, argument = line[3:].rstrip("\n").partition(" ")
                    case.steps.append(Step(number, verb, argument))
                elif case.steps:
                    case.steps[-1].body += line
                else:
                    case.description += line
        return case

    def write(self) -> None:
        steps = "".join(f"{step.heading}\n{step.body}" for step in self.steps)
        self.path.write_text(self.description + steps, encoding="utf-8")


def status_line(result: NodeResult, show_reuse: bool) -> str | None:
    kind, _package, name = result.unique_id.split(".", 2)
    status = "success" if result.status == "reused" and not show_reuse else result.status
    if kind in ("macro", "operation"):
        return None
    if kind == "test":
        name = name.partition(".")[0]  # less the hash
        if status in ("fail", "warn"):
            status += f" {result.failures}"
    return f"{kind} {name} {status}\n"


class Player:
    """Each verb's method returns the body that its step would need in order to pass."""

    def __init__(self, project: Path, engine: Engine) -> None:
        self.project = project
        self.engine = engine
        self.output = ""
        self.verbs: dict[str, Callable[[Step], str]] = {
            "file": self.write_file,
            "remove": self.remove_file,
            "sql": self.run_sql,
            "query": self.query,
            "run": self.run_command,
            "run-exact": self.run_command,
            "refuse": self.find_messages,
            "warn": self.find_messages,
        }

    def play(self, step: Step, record: bool) -> None:
        if step.verb not in self.verbs:
            raise CaseFailure(f"the steps are {', '.join(self.verbs)}")
        actual = self.verbs[step.verb](step)
        if record and step.verb in RECORDED_VERBS:
            step.body = actual
        elif actual != step.body:
            diff = difflib.unified_diff(
                step.body.splitlines(), actual.splitlines(), "expected", "actual", lineterm=""
            )
            raise CaseFailure("\n".join([*diff, *self.output.splitlines()[-OUTPUT_LINES_SHOWN:]]))

    def write_file(self, step: Step) -> str:
        name, *forms = shlex.split(step.argument)
        path = self.project / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(
            step.body,
            encoding="utf-8-sig" if "bom" in forms else "utf-8",
            newline="\r\n" if "crlf" in forms else "\n",
        )
        return step.body

    def remove_file(self, step: Step) -> str:
        (self.project / step.argument).unlink()
        return step.body

    def run_sql(self, step: Step) -> str:
        self.engine.database.run(step.body)
        return step.body

    def query(self, step: Step) -> str:
        psql = self.engine.database.attempt(step.argument)
        self.output = psql.stderr
        return psql.stdout if psql.returncode == 0 else "FAILED\n"

    def run_command(self, step: Step) -> str:
        outcome = self.engine.execute(step.argument)
        self.output = outcome.output
        lines = [status_line(result, step.verb == "run-exact") for result in outcome.results]
        return "".join(sorted(filter(None, lines))) + ("" if outcome.succeeded else "FAILED\n")

    def find_messages(self, step: Step) -> str:
        outcome = self.engine.execute(step.argument)
        self.output = outcome.output
        wanted = step.body.splitlines(keepends=True)
        found = "".join(line for line in wanted if line.strip().lower() in outcome.output.lower())
        if outcome.succeeded != (step.verb == "warn"):
            found += "SUCCEEDED\n" if outcome.succeeded else "FAILED\n"
        return found


def play_case(case: Case, dbt: Path | None, record: bool) -> None:
    if not case.steps:
        raise CaseFailure("it has no steps")
    with scratch_database("case") as database, tempfile.TemporaryDirectory() as scratch:
        project = Path(scratch, "shop")
        project.mkdir()
        (project / "dbt_project.yml").write_text(DEFAULT_PROJECT_FILE)
        if dbt:
            player = Player(project, Dbt(project, database, Target(), dbt, Path(scratch)))
        else:
            player = Player(project, Xform(project, database))

        for step in case.steps:
            try:
                player.play(step, record)
            except (CaseFailure, SqlError, OSError) as error:
                raise CaseFailure(f"{case.path}:{step.line}: {step.heading}\n{error}") from error
    if record:
        case.write()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="+", type=Path, help=".case files, or folders of them")
    parser.add_argument("--dbt", type=Path, metavar="PROGRAM", help="play them on this dbt")
    parser.add_argument("--record", action="store_true", help="rewrite the run and query steps")
    options = parser.parse_args()

    paths = [
        path
        for given in options.cases
        for path in (sorted(given.rglob("*.case")) if given.is_dir() else [given])
    ]
    status = 0
    print(f"1..{len(paths)}")
    for number, path in enumerate(paths, 1):
        try:
            play_case(Case.read(path), options.dbt, options.record)
            print(f"ok {number} - {path}", flush=True)
        except (CaseFailure, SqlError, OSError) as error:
            status = 1
            print(f"not ok {number} - {path}")
            print("\n".join(f"# {line}" for line in str(error).splitlines()), flush=True)
    return status


if __name__ == "__main__":
    sys.exit(main())
