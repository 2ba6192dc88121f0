"""The projects, and parts of projects, that are too large to keep as files."""

from pathlib import Path

SOURCE_TABLES = 10
LAYERS = 10

ROUNDING_MACRO = """\
{% macro rounded(expression, places=2) -%}
    round(({{ expression }})::numeric, {{ places }})
{%- endmacro %}
"""

FIRST_LAYER_MODEL = """\
select id, lower(label) as label, {{{{ rounded('cents / 100.0') }}}} as amount
from {{{{ source('raw', 'feed_{feed}') }}}}
"""

LATER_LAYER_MODEL = """\
{{{{ config(materialized='{materialized}') }}}}

select id, a.label, {{{{ rounded('a.amount + b.amount * ' ~ var('weight', 0.5)) }}}} as amount
from {{{{ ref('{left}') }}}} a
join {{{{ ref('{right}') }}}} b using (id)
"""

MODEL_PROPERTIES = """\
  - name: {name}
    description: One of many small models.
    columns:
      - name: id
        data_tests: [unique, not_null]
"""

UNIT_TEST = """\
  - name: weighs_{place}
    model: model_1_{place}
    given:
{given}
    expect:
      rows: [{{id: 1, label: one, amount: "3.00"}}, {{id: 2, label: two, amount: "6.00"}}]
"""

UNIT_TEST_INPUT = """\
      - input: ref('model_0_{place}')
        rows: [{{id: 1, label: one, amount: 2}}, {{id: 2, label: two, amount: 4}}]
"""

WATCHED_SOURCES = """\
sources:
  - name: watched
    schema: raw
    config:
      loaded_at_field: "timestamptz '2026-01-01' + id * interval '1 hour'"
      freshness: {error_after: {count: 36500, period: day}}
    tables:
"""


def write_files(folder: Path, files: dict[str, str]) -> None:
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(content)


def write_small_models(folder: Path, count: int) -> None:
    """Layers of views and of tables in turn; each model joins two of the layer before."""
    width = max(count // LAYERS, 1)
    tables = "".join(f"      - name: feed_{feed}\n" for feed in range(SOURCE_TABLES))
    files = {
        "dbt_project.yml": "name: small_models\nprofile: scratch\n",
        "macros/rounded.sql": ROUNDING_MACRO,
        "models/sources.yml": f"sources:\n  - name: raw\n    tables:\n{tables}",
    }

    def name(layer: int, place: int) -> str:
        return f"model_{layer}_{place % width}"

    for layer in range(LAYERS):
        for place in range(width):
            if layer == 0:
                sql = FIRST_LAYER_MODEL.format(feed=place % SOURCE_TABLES)
            else:
                sql = LATER_LAYER_MODEL.format(
                    materialized="table" if layer % 2 else "view",
                    left=name(layer - 1, place),
                    right=name(layer - 1, place * 7 + layer),
                )
            files[f"models/layer_{layer}/{name(layer, place)}.sql"] = sql
        properties = (MODEL_PROPERTIES.format(name=name(layer, place)) for place in range(width))
        files[f"models/layer_{layer}/properties.yml"] = "models:\n" + "".join(properties)
    write_files(folder, files)


def write_checks(folder: Path, model_count: int) -> None:
    """For the small models: a unit test of each in the second layer, and sources to watch."""
    width = max(model_count // LAYERS, 1)
    tests = []
    for place in range(width):
        inputs = {place, (place * 7 + 1) % width}
        given = "".join(UNIT_TEST_INPUT.format(place=parent) for parent in sorted(inputs))
        tests.append(UNIT_TEST.format(place=place, given=given))
    tables = (
        f"      - {{name: table_{n}, identifier: feed_{n % SOURCE_TABLES}}}\n"
        for n in range(model_count)
    )
    files = {
        "models/unit_tests.yml": "unit_tests:\n" + "".join(tests),
        "models/watched.yml": WATCHED_SOURCES + "".join(tables),
    }
    write_files(folder, files)


def write_chain(folder: Path, length: int) -> None:
    parent = "source('raw', 'counters')"
    for link in range(length):
        sql = f"select id, steps + 1 as steps from {{{{ {parent} }}}}\n"
        write_files(folder, {f"models/chain/link_{link}.sql": sql})
        parent = f"ref('link_{link}')"
    properties = "".join(MODEL_PROPERTIES.format(name=f"link_{link}") for link in range(length))
    write_files(folder, {"models/chain/properties.yml": "models:\n" + properties})


def write_reports(folder: Path, count: int) -> None:
    write_files(folder, {f"models/report_{n}.sql": f"{{{{ report({n}) }}}}" for n in range(count)})


def write_seed(folder: Path, rows: int) -> None:
    lines = (
        f'{n},"Street {n % 997}, Town {n % 89}",{n % 5000}.{n % 97:02},'
        f"2026-{1 + n % 12:02}-{1 + n % 28:02},{'true' if n % 3 else 'false'}\n"
        for n in range(1, rows + 1)
    )
    files = {
        "dbt_project.yml": "name: seed\nprofile: scratch\n",
        "seeds/addresses.csv": "id,address,rent,moved_in,is_furnished\n" + "".join(lines),
    }
    write_files(folder, files)
