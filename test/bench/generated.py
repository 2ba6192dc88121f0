"""The two projects that are too large to keep as files."""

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
