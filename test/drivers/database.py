"""Scratch databases on the server that the PG* variables name, reached through psql."""

import json
import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any


class SqlError(Exception):
    """A statement failed that had to succeed."""


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


@dataclass(frozen=True)
class Database:
    name: str

    def attempt(self, script: str) -> subprocess.CompletedProcess[str]:
        """Runs a psql script as far as its first error."""
        return subprocess.run(
            ["psql", "-XqAt", "--set=ON_ERROR_STOP=1", "--pset=null=NULL", "--dbname", self.name],
            input=script,
            env=os.environ | {"PGCLIENTENCODING": "UTF8"},
            encoding="utf-8",
            errors="surrogateescape",
            capture_output=True,
            check=False,
        )

    def run(self, script: str) -> str:
        psql = self.attempt(script)
        if psql.returncode != 0:
            raise SqlError(psql.stderr.strip())
        return psql.stdout

    def rows(self, query: str) -> list[dict[str, Any]]:
        lines = self.run(f"SELECT to_jsonb(result) FROM ({query}) result").split("\n")
        return [json.loads(line) for line in lines if line]


@contextmanager
def scratch_database(
    purpose: str, template: str = "template0", keep: bool = False
) -> Iterator[Database]:
    """A new database that sorts and tells the time alike on every machine."""
    database = Database(f"{purpose}_{os.getpid()}")
    server = Database("postgres")

    server.run(f"""
        CREATE DATABASE {database.name} TEMPLATE {template} ENCODING UTF8 LOCALE 'C';
        ALTER DATABASE {database.name} SET timezone = 'UTC';
    """)
    try:
        yield database
    finally:
        if not keep:
            server.run(f"DROP DATABASE {database.name} WITH (FORCE)")
