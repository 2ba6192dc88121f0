"""The programs that build a project folder in a database, behind one interface."""

import json
import os
import shlex
import subprocess
import time
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Protocol

from drivers.database import Database, SqlError, literal

PROFILE = "scratch"
COPY_ESCAPES = str.maketrans({"\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t"})
PROJECT_SUFFIXES = {
    ".csv",
    ".jinja",
    ".jinja2",
    ".j2",
    ".js",
    ".md",
    ".py",
    ".sql",
    ".yaml",
    ".yml",
}
GENERATED_FOLDERS = {"logs", "target", "venv"}


@dataclass(frozen=True)
class Target:
    """What a profile says, less the connection."""

    name: str = "default"
    schema: str = "analytics"
    threads: int = 2
    env: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class NodeResult:
    unique_id: str
    status: str
    failures: int | None = None
    message: str | None = None

    @classmethod
    def from_row(cls, row: dict[str, Any]) -> "NodeResult":
        return cls(row["unique_id"], row["status"], row.get("failures"), row.get("message"))


@dataclass(frozen=True)
class Outcome:
    succeeded: bool
    output: str
    results: list[NodeResult]
    seconds: float = 0


class Engine(Protocol):
    database: Database

    def execute(self, command: str) -> Outcome:
        """Runs a dbt command line on the project's files as they are now, and times it."""


def listed(unique_ids: list[str]) -> list[NodeResult]:
    return [NodeResult(unique_id, "listed") for unique_id in unique_ids]


def project_files(folder: Path) -> dict[str, str]:
    """Each file by its path.  Links are followed, but not back into a folder that is open."""
    files = {}
    pending = [(folder, "", {folder.resolve()})]
    while pending:
        parent, prefix, open_folders = pending.pop()
        for entry in parent.iterdir():
            path = prefix + entry.name
            if entry.is_dir():
                wanted = not entry.name.startswith(".") and path not in GENERATED_FOLDERS
                if wanted and entry.resolve() not in open_folders:
                    pending.append((entry, path + "/", open_folders | {entry.resolve()}))
            elif entry.suffix.lower() in PROJECT_SUFFIXES or entry.name == ".dbtignore":
                files[path] = entry.read_bytes().decode(errors="surrogateescape")
    return files


class Xform:
    """Loads the project by COPY whenever it has changed; that counts in the command's time."""

    # These commands return rows rather than make a run, so xform_execute does not take them.
    QUERIES = ("ls", "compile", "show", "check")

    def __init__(self, project: Path, database: Database, target: Target | None = None) -> None:
        self.project = project
        self.database = database
        self.target = target
        self.loaded: dict[str, str] = {}
        database.run("CREATE EXTENSION xform")

    def execute(self, command: str) -> Outcome:
        name, *arguments = shlex.split(command)
        files = project_files(self.project)
        latest_run = self.database.run("SELECT coalesce(max(run_id), 0) FROM xform.runs")

        start = time.perf_counter()
        try:
            self.load(files)
        except SqlError as error:
            return Outcome(False, str(error), [])
        if name in self.QUERIES:
            columns = "unique_id" if name == "ls" else "*"
            statement = f"SELECT {columns} FROM xform_{name}({named_arguments(arguments)})"
        else:
            statement = f"SELECT xform_execute({literal(command)})"
        psql = self.database.attempt(statement)
        seconds = time.perf_counter() - start

        results = listed(psql.stdout.split()) if name == "ls" else self.results_after(latest_run)
        return Outcome(psql.returncode == 0, psql.stderr + psql.stdout, results, seconds)

    def load(self, files: dict[str, str]) -> None:
        if files == self.loaded:
            return
        rows = "".join(
            f"{path.translate(COPY_ESCAPES)}\t{content.translate(COPY_ESCAPES)}\n"
            for path, content in files.items()
        )
        self.database.run(
            "BEGIN; DELETE FROM xform.files; COPY xform.files (path, content) FROM STDIN;\n"
            f"{rows}\\.\n{'' if self.loaded else self.target_statement()} COMMIT;"
        )
        self.loaded = files

    def target_statement(self) -> str:
        target = self.target
        if target is None:
            return ""
        return f"""
            INSERT INTO xform.targets (name, schema, threads, env, is_default)
            VALUES ({literal(target.name)}, {literal(target.schema)}, {target.threads},
                    {literal(json.dumps(target.env))}, true);
        """

    def results_after(self, run_id: str) -> list[NodeResult]:
        rows = self.database.rows(f"""
            SELECT unique_id, status, failures, message FROM xform.results WHERE run_id > {run_id}
        """)
        return [NodeResult.from_row(row) for row in rows]


def named_arguments(words: list[str]) -> str:
    """Turns --select a b --full-refresh into selection => 'a b', full_refresh => 'true'."""
    renamed = {"s": "selection", "select": "selection", "limit": "row_limit"}
    options: dict[str, list[str]] = {}
    values: list[str] = []
    for word in words:
        if word.startswith("--") or word == "-s":
            flag = word.lstrip("-").replace("-", "_")
            values = options.setdefault(renamed.get(flag, flag), [])
        else:
            values.append(word)
    return ", ".join(
        f'"{name}" => {literal(" ".join(values or ["true"]))}' for name, values in options.items()
    )


class Dbt:
    """Keeps its profile, artifacts and logs in a folder outside the project."""

    def __init__(
        self, project: Path, database: Database, target: Target, program: Path, scratch: Path
    ) -> None:
        self.project = project
        self.database = database
        self.program = program.absolute() if program.exists() else program
        self.artifacts = scratch / "target"
        self.env = os.environ | target.env
        self.env |= {
            "DBT_LOG_PATH": str(scratch / "logs"),
            "DBT_PROFILE": PROFILE,
            "DBT_PROFILES_DIR": str(scratch),
            "DBT_SEND_ANONYMOUS_USAGE_STATS": "false",
            "DBT_TARGET_PATH": str(self.artifacts),
            "DBT_USE_COLORS": "false",
        }
        output = {
            "type": "postgres",
            "host": os.environ["PGHOST"],
            "port": int(os.environ["PGPORT"]),
            "user": os.environ["PGUSER"],
            "password": os.environ.get("PGPASSWORD", ""),
            "dbname": database.name,
            "schema": target.schema,
            "threads": target.threads,
        }
        profile = {"target": target.name, "outputs": {target.name: output}}
        (scratch / "profiles.yml").write_text(json.dumps({PROFILE: profile}))

    def call(self, words: list[str]) -> Outcome:
        start = time.perf_counter()
        process = subprocess.run(
            [self.program, *words],
            cwd=self.project,
            env=self.env,
            encoding="utf-8",
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            check=False,
        )
        return Outcome(process.returncode == 0, process.stdout, [], time.perf_counter() - start)

    def execute(self, command: str) -> Outcome:
        words = shlex.split(command)
        if words[0] == "ls":
            outcome = self.call([*words, "--quiet", "--output=json", "--output-keys=unique_id"])
            lines = [line for line in outcome.output.splitlines() if line.startswith("{")]
            return replace(outcome, results=listed([json.loads(x)["unique_id"] for x in lines]))

        reports = [self.artifacts / "run_results.json", self.artifacts / "sources.json"]
        for report in reports:
            report.unlink(missing_ok=True)
        outcome = self.call(words)
        results = [
            NodeResult.from_row(row)
            for report in reports
            if report.exists()
            for row in json.loads(report.read_text())["results"]
        ]
        return replace(outcome, results=results)


class Client(Dbt):
    """xform's own program, which has dbt's command line and writes its artifacts."""

    def __init__(self, project: Path, database: Database, target: Target, scratch: Path) -> None:
        super().__init__(project, database, target, Path("xform"), scratch)
        database.run("CREATE EXTENSION xform")


class SqlMesh(Dbt):
    """Makes the first build of a dbt project, whatever the command.  It writes in the project."""

    def execute(self, command: str) -> Outcome:
        (self.project / "sqlmesh.yaml").write_text("model_defaults: {start: 2026-01-01}\n")
        self.env["SQLMESH__DISABLE_ANONYMIZED_ANALYTICS"] = "true"
        self.env["SQLMESH_HOME"] = str(self.artifacts)
        return self.call(["plan", "--auto-apply", "--no-prompts"])
