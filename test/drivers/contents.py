"""What a database holds, reduced to values that can be compared with another's."""

from collections.abc import Collection
from dataclasses import dataclass

from drivers.database import Database, SqlError, identifier

RELATIONS = r"""
    SELECT format('%I.%I', nspname, relname) AS name,
           nspname AS schema,
           CASE relkind WHEN 'v' THEN 'view' WHEN 'm' THEN 'materialized view' ELSE 'table' END
               AS kind,
           (SELECT coalesce(jsonb_agg(ARRAY[attname::text, format_type(atttypid, atttypmod)]
                                      ORDER BY attnum), '[]')
              FROM pg_attribute
             WHERE attrelid = pg_class.oid AND attnum > 0 AND NOT attisdropped) AS columns
      FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
     WHERE relkind IN ('r', 'p', 'v', 'm') AND NOT relispartition
       AND nspname NOT IN ('information_schema', 'xform') AND nspname NOT LIKE 'pg\_%'
"""


@dataclass(frozen=True)
class Relation:
    kind: str
    columns: list[tuple[str, str]]  # name and type


def relations(database: Database, ignored_schemas: Collection[str] = ()) -> dict[str, Relation]:
    """The users' tables and views, by quoted name."""
    return {
        row["name"]: Relation(row["kind"], [tuple(column) for column in row["columns"]])
        for row in database.rows(RELATIONS)
        if row["schema"] not in ignored_schemas
    }


def row_text(columns: list[str]) -> str:
    return f"ROW({', '.join(map(identifier, columns))})::text"


def checksum_query(relation: str, columns: list[str]) -> str:
    """Counts the rows and sums a 64-bit hash of each, so their order does not matter."""
    return f"SELECT count(*), sum(hashtextextended({row_text(columns)}, 0)) FROM {relation};\n"


def checksum(database: Database, relation: str, columns: list[str]) -> str:
    """For a view that cannot be read, the error stands for its rows."""
    try:
        return database.run(checksum_query(relation, columns))
    except SqlError as error:
        return str(error)


def fingerprints(database: Database, ignored_schemas: Collection[str]) -> dict[str, str]:
    """Each relation's columns and the checksum of its rows."""
    found = relations(database, ignored_schemas)
    queries = [
        checksum_query(name, [column for column, _ in relation.columns])
        for name, relation in found.items()
    ]
    checksums = database.run("".join(queries)).splitlines()
    return {
        name: f"{found[name].columns} {rows}" for name, rows in zip(found, checksums, strict=True)
    }
