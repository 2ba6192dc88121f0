#!/usr/bin/env python3
"""Gives the server projects with odd values in them, and reports those that it cannot cope with.

Some are the projects of the cases, changed a little.  The others call what templates, or SQL,
can call.
"""

import argparse
import random
import re
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from drivers.database import Database, SqlError, literal, scratch_database
from drivers.engines import Xform, project_files
from run_cases import DEFAULT_PROJECT_FILE, Case, Player

ROOT = Path(__file__).resolve().parent.parent
TRIALS_A_STEP = 12
CALLS_A_ROUND = 500

PARENT = "{{ config(materialized='table', keep_builds=2) }} select 1 as id, 'a' as a"

# Less the functions that reach beyond the transaction.
INTERFACE_SQL = """
    SELECT oid::regproc::text AS name, false AS is_view, pronargs - pronargdefaults AS required,
           proargnames AS names, proargtypes::regtype[]::text[] AS types
      FROM pg_proc
     WHERE proname LIKE 'xform\\_%' AND proname NOT IN ('xform_load', 'xform_start_scheduler')
    UNION ALL
    SELECT attrelid::regclass::text, true, 1, array_agg(attname::text ORDER BY attnum),
           array_agg(atttypid::regtype::text ORDER BY attnum)
      FROM pg_attribute
     WHERE attrelid IN (SELECT tgrelid FROM pg_trigger WHERE tgname LIKE 'write\\_%')
     GROUP BY attrelid
"""
CONSTANTS = {
    "text": ["'parent'", "'default'", "'manifest'", "'build'", "'1'"],
    "text[]": ["'{}'::text[]", "'{NULL}'::text[]", "'{{id},{a}}'::text[]", "'{id}'::text[]"],
    "boolean": ["true", "false"] * 9,
    "integer": ["0", "1", "-1", "2147483647"] * 4,
    "bigint": ["0", "1", "1", "-9223372036854775807"] * 4,
    "timestamp with time zone": ["now()", "timestamptz 'infinity'", "timestamptz '-infinity'"],
    "regclass": ["'analytics.parent'", "'pg_class_oid_index'", "'xform.runs'"],
    "anyelement": ["1", "ROW(1)", "NULL::analytics.parent", "NULL::pg_class", "'{1}'::int[]"],
}

# What the server says of a fault in a program, and of a trial that does not end.
INTERNAL = re.compile(
    r"XX000|cache lookup failed|unrecognized node|invalid memory alloc|\(null\)|\x7f\x7f"
    r"|statement timeout|WARNING: .* (leak|still active|not closed)"
)
VALUE = re.compile(r"""(?<=[:=(,\[-]) ?('[^'\n]*'|"[^"\n]*"|\[[^][\n]*]|{[^{}\n]*}|[\w.]+)""")
YAML_KEY = re.compile(r"""(?<=[\s{])\+?\w+:( |$)""", re.MULTILINE)


def names_in(pattern: str) -> list[str]:
    """The quoted words of those source files, among which are the names that they know."""
    text = "".join(path.read_text() for path in sorted(ROOT.glob(f"src/{pattern}.c")))
    return sorted(set(re.findall(r'"([A-Za-z_][\w-]*)"', text)))


def seeds(name: str) -> list[str]:
    return (ROOT / "test/fuzz/seeds" / name).read_text(encoding="utf-8").splitlines()


VALUES = seeds("values")
OBJECTS = [line.split(" ", 1) for line in seeds("objects")]
CONFIG_KEYS = re.findall(r'{{"([\w-]+)", SHAPE', (ROOT / "src/manifest/config.c").read_text())
KEYWORDS = names_in("context/*")
PROPERTY_KEYS = names_in("parse/*")
MACROS = sorted(
    name
    for path in ROOT.glob("src/macros/**/*.sql")
    for name in re.findall(r"{%-? *macro (\w+)", path.read_text())
)


@dataclass(frozen=True)
class Trial:
    path: str
    content: str
    statement: str

    def script(self) -> str:
        file = f"{literal(self.path)}, {literal(self.content)}"
        return (
            f"\\warn TRIAL\nBEGIN; INSERT INTO xform.files (path, content) VALUES ({file});\n"
            f"{self.statement};\nROLLBACK;\n"
        )


def mutate(path: str, text: str) -> str:
    is_yaml = path.endswith((".yml", ".yaml"))
    value = random.choice(VALUES).replace("none", "null" if is_yaml else "none")
    values = list(VALUE.finditer(text))
    keys = list(YAML_KEY.finditer(text))

    if values and random.random() < 0.5:
        old = random.choice(values)
        return text[: old.start(1)] + value + text[old.end(1) :]
    if not is_yaml or not keys:
        setting = f"{{{{ config(**{{{random.choice(CONFIG_KEYS)!r}: {value}}}) }}}}"
        return text.replace("select", setting + "select", 1)

    start = random.choice(keys).start()
    before = text[text.rfind("\n", 0, start) + 1 : start]
    separator = ", " if "{" in before else "\n" + " " * len(before)
    key = random.choice(random.choice([CONFIG_KEYS, PROPERTY_KEYS]))
    return f"{text[:start]}{key}: {value}{separator}{text[start:]}"


def odd_call(functions: list[str], depth: int = 0) -> str:
    def argument() -> str:
        draw = random.random()
        if draw < 0.05 and depth == 0:
            return odd_call(functions, depth + 1)
        if draw < 0.35:
            return random.choice([random.choice(OBJECTS)[1], "ref('parent')", "model", "nothing"])
        return random.choice(VALUES)

    arguments = [argument() for _ in range(random.choice([0, 1, 1, 1, 2, 2, 2, 3, 3, 4]))]
    if random.random() < 0.15:
        arguments.append(f"**{{{random.choice(KEYWORDS)!r}: {argument()}}}")
    return f"{random.choice(random.choice([functions] * 3 + [MACROS]))}({', '.join(arguments)})"


def failures(database: Database, trials: list[Trial]) -> Iterator[str]:
    settings = "\\set ON_ERROR_STOP off\n\\set VERBOSITY verbose\nSET statement_timeout = '20s';\n"
    psql = database.attempt(settings + "".join(trial.script() for trial in trials))
    outputs = psql.stderr.split("TRIAL\n")[1:]

    for number, (trial, output) in enumerate(zip(trials, outputs, strict=False), 1):
        if INTERNAL.search(output) or (psql.returncode != 0 and number == len(outputs)):
            yield f"{trial.statement}\n{trial.path}:\n{trial.content}\n{output}"
    while database.attempt("SELECT").returncode != 0:
        time.sleep(0.2)


def try_case(player: Player, case: Case) -> Iterator[str]:
    """Each command is first tried on changed files, which are rolled back."""
    engine = player.engine
    assert isinstance(engine, Xform)
    for step in case.steps:
        if step.verb.startswith("run") and step.argument.split()[0] not in Xform.QUERIES:
            files = project_files(player.project)
            command = f"SELECT xform_execute({literal(step.argument)})"
            artifact = "SELECT FROM xform_artifact('manifest'), xform_check()"
            engine.load(files)
            yield from failures(
                engine.database,
                [
                    Trial(
                        path, mutate(path, files[path]), random.choice([command] * 4 + [artifact])
                    )
                    for path in random.choices(sorted(files), k=TRIALS_A_STEP)
                ],
            )
        if step.verb not in ("query", "refuse"):
            player.verbs[step.verb](step)


def find_functions(database: Database) -> list[str]:
    """Asks the server which of the names in each object's source file are its methods."""
    probes = "".join(
        f"{{% set it = {sample} %}} {{% for name in {names_in(f'context/{file}')} "
        "if it[name] is defined and it[name] is callable %}"
        f"{{% raw %}}\n{sample}{{% endraw %}}['{{{{ name }}}}'] {{% endfor %}}"
        for file, sample in OBJECTS
    )
    trial = Trial(
        "models/m.sql", at_run_time(probes), "SELECT compiled_sql FROM xform_compile('m')"
    )
    return [line.strip() for line in database.run(trial.script()).splitlines() if "['" in line]


def at_run_time(template: str) -> str:
    return "select 1 -- {{ ref('parent') }} {% if execute %}" + template + "{% endif %}"


def build_parent(player: Player) -> None:
    (player.project / "models").mkdir()
    (player.project / "models/parent.sql").write_text(PARENT)
    player.engine.execute("run")


def odd_constant(type_name: str) -> str:
    value = random.choice(VALUES)
    if random.random() < 0.1:
        return f"NULL::{type_name.replace('anyelement', 'analytics.parent')}"
    if type_name == "jsonb":
        return literal(re.sub("none", "null", value).replace("'", '"')) + "::jsonb"
    return random.choice([*CONSTANTS.get(type_name, []), literal(value.strip("'"))])


def odd_statement(target: dict[str, Any]) -> str:
    """Calls a function, or writes to a view."""
    optional = range(target["required"], len(target["types"]))
    chosen = random.sample(optional, min(len(optional), random.randint(1, 3)))
    given = {
        f'"{target["names"][i]}"': odd_constant(target["types"][i])
        for i in [*range(target["required"]), *chosen]
    }
    name = target["name"]
    if not target["is_view"]:
        return f"SELECT {name}({', '.join(f'{key} => {given[key]}' for key in given)})"
    columns, values = ", ".join(given), ", ".join(given.values())
    return random.choice(
        [
            f"INSERT INTO {name} ({columns}) VALUES ({values})",
            f"UPDATE {name} SET ({columns}) = ROW({values})",
        ]
    )


def try_sql(player: Player) -> Iterator[str]:
    build_parent(player)
    database = player.engine.database
    database.run("INSERT INTO xform.targets (name, schema) VALUES ('a', 'analytics')")
    targets = random.choices(database.rows(INTERFACE_SQL), k=CALLS_A_ROUND)
    statements = [f"{odd_statement(target)}; SELECT FROM xform_compile()" for target in targets]
    yield from failures(database, [Trial("models/parent.sql", PARENT, sql) for sql in statements])


def try_calls(player: Player) -> Iterator[str]:
    build_parent(player)
    functions = find_functions(player.engine.database)
    calls = [at_run_time(f"{{{{ {odd_call(functions)} }}}}") for _ in range(CALLS_A_ROUND)]
    yield from failures(
        player.engine.database,
        [Trial("models/m.sql", call, "SELECT FROM xform_compile('m')") for call in calls],
    )


def play_round(seed: int, cases: list[Path]) -> list[str]:
    random.seed(seed)
    found: list[str] = []
    with scratch_database("fuzz") as database, tempfile.TemporaryDirectory() as scratch:
        project = Path(scratch)
        (project / "dbt_project.yml").write_text(DEFAULT_PROJECT_FILE)
        player = Player(project, Xform(project, database))

        if seed % 4 == 1:
            return list(try_calls(player))
        if seed % 4 == 3:
            return list(try_sql(player))

        # A case may be unable to make a role that its last playing left behind.
        with suppress(SqlError):
            found += try_case(player, Case.read(random.choice(cases)))
    return found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1, help="of the first round")
    parser.add_argument("--rounds", type=int, default=4)
    options = parser.parse_args()

    cases = sorted(ROOT.glob("test/cases/**/*.case"))
    status = 0
    print(f"1..{options.rounds}")
    for number, seed in enumerate(range(options.seed, options.seed + options.rounds), 1):
        found = play_round(seed, cases)
        print(f"{'not ok' if found else 'ok'} {number} - seed {seed}")
        for line in "\n".join(found).splitlines():
            print(f"# {line}")
        sys.stdout.flush()
        status |= bool(found)
    return status


if __name__ == "__main__":
    sys.exit(main())
