{#
  Matching new rows to stored ones by key.  NULL is a key value like any other.

  IS NOT DISTINCT FROM would say that, but can neither be hashed nor use an index.  So these
  macros look at the new rows first: where a part of the key is never NULL there, = is exact.
#}

{# A unique_key as a list of SQL expressions.  One string may hold several: "id, lower(code)". #}
{% macro xform_key_parts(unique_key) %}
  {% set written = unique_key if unique_key is string else (unique_key or []) | join(',') %}
  {% set parts = [] %}
  {% set pieces = [] %}
  {% for piece in written.split(',') if written | trim %}
    {% do pieces.append(piece) %}
    {% set part = pieces | join(',') %}
    {% set code = part.split("'")[::2] | join %}
    {% set is_whole = part.count("'") is even and code.count('"') is even
          and code.count('(') == code.count(')') and code.count('[') == code.count(']') %}
    {% if is_whole or loop.last %}
      {% do parts.append(part | trim) %}
      {% do pieces.clear() %}
    {% endif %}
  {% endfor %}
  {{ return(parts) }}
{% endmacro %}

{# The name that the server gives to a column written so. #}
{% macro xform_stored_name(written) %}
  {{ return(written[1:-1].replace('""', '"') if written.startswith('"') else written | lower) }}
{% endmacro %}

{# The source's columns.  None are known of a subquery, or of a table that is yet to be made. #}
{% macro xform_source_columns(source) %}
  {{ return([] if source is string or not execute else adapter.get_columns_in_relation(source)) }}
{% endmacro %}

{# Those of the keys that may be NULL in the source. #}
{% macro xform_nullable_keys(source, keys) %}
  {% if not keys or not xform_source_columns(source) %}
    {{ return(keys) }}
  {% endif %}

  {% set probe %}
    select {% for key in keys %}count({{ key }}) < count(*){{ ', ' if not loop.last }}{% endfor %}
    from {{ source }} as DBT_INTERNAL_SOURCE
  {% endset %}
  {% set has_nulls = run_query(probe).rows[0] %}
  {% set nullable = [] %}
  {% for key in keys %}
    {% if has_nulls[loop.index0] %}
      {% do nullable.append(key) %}
    {% endif %}
  {% endfor %}
  {{ return(nullable) }}
{% endmacro %}

{#
  A condition that can be hashed, under which two expressions are equal or both NULL.

  Arrays compare their NULL elements as equal.  Each CASE, which the planner folds away, gives
  both arrays one type.  The second test tells a NULL from an empty array when the key is an array.
#}
{% macro xform_key_match(new, old, nullable) -%}
  {%- if nullable -%}
    array[case when true then {{ new }} else {{ old }} end]
      = array[case when false then {{ new }} else {{ old }} end]
    and (num_nulls({{ new }}, {{ old }}) <> 1)
  {%- else -%}
    {{ get_merge_unique_key_match(new, old) }}
  {%- endif -%}
{%- endmacro %}

{#
  Conditions, none or one, that follow from a stored row's key being in the source, and cost far
  less than finding out: one part of the key is within the source's range.  They prune partitions
  too.  The bounds are subqueries because constants beyond the statistics would promise no rows.
#}
{% macro xform_key_range(source, keys, nullable) %}
  {% if xform_distribution %}
    {{ return([]) }}
  {% endif %}
  {% set partition_by = config.get('partition_by') %}
  {% set partitioned_on = partition_by.field if partition_by is mapping and partition_by.method == 'range' %}
  {% set columns = xform_source_columns(source) | selectattr('name', 'in', keys) | rejectattr('name', 'in', nullable) | list %}
  {% set times = ['date', 'timestamp without time zone', 'timestamp with time zone'] %}

  {% for column in columns | selectattr('name', 'eq', partitioned_on) | list
        + columns | selectattr('dtype', 'in', times) | list
        + columns | selectattr('dtype', 'in', ['bigint', 'integer']) | list %}
    {{ return(['DBT_INTERNAL_DEST.{0} between (select min({0}) from {1}) and (select max({0}) from {1})'.format(column.name, source)]) }}
  {% endfor %}
  {{ return([]) }}
{% endmacro %}

{% macro get_merge_unique_key_match(source_unique_key, target_unique_key) %}
  {{ return(adapter.dispatch('get_merge_unique_key_match', 'dbt')(source_unique_key, target_unique_key)) }}
{% endmacro %}

{% macro default__get_merge_unique_key_match(source_unique_key, target_unique_key) %}
  {{ return(source_unique_key ~ ' = ' ~ target_unique_key) }}
{% endmacro %}

{#
  A condition under which a row of DBT_INTERNAL_DEST has a key that is in the source.  The
  subquery renames the source's columns, so a key that is an expression can be written for both.
#}
{% macro xform_key_is_in(source, keys) -%}
  {%- set nullable = xform_nullable_keys(source, keys) -%}
  {%- for in_range in xform_key_range(source, keys, nullable) %}{{ in_range }} and {% endfor -%}
  exists (
    select
    from (
      select {% for key in keys %}{{ key }} as xform_key_{{ loop.index }}{{ ', ' if not loop.last }}{% endfor %}
      from {{ source }} as DBT_INTERNAL_SOURCE
      {#- A key may be on any worker, and this has Citus send them all to each. #}
      {{- ' offset 0' if xform_distribution and xform_distribution.column and xform_distribution.key_position < 0 }}
    ) as xform_keys
    where {% for key in keys -%}
      {{ ' and ' if not loop.first }}{{ xform_key_match('xform_key_' ~ loop.index, '(' ~ key ~ ')', key in nullable) }}
    {%- endfor %}
  )
{%- endmacro %}

{# Fails the node, with samples, if rows of the source that pass the filter share a key. #}
{% macro xform_refuse_repeated_keys(source, keys, rows='the new rows', filter='true') %}
  {% if not keys or not xform_source_columns(source) %}
    {{ return('') }}
  {% endif %}

  {% set probe %}
    select
      concat_ws(', ', {% for key in keys %}coalesce(left(({{ key }})::text, 80), 'NULL'){{ ', ' if not loop.last }}{% endfor %}),
      count(*),
      count(*) over ()
    from {{ source }} as DBT_INTERNAL_SOURCE
    where {{ filter }}
    group by {{ keys | join(', ') }}
    having count(*) > 1
    order by 2 desc, 1
    limit 5
  {% endset %}
  {% set repeated = run_query(probe).rows %}
  {% if repeated | length > 0 %}
    {% set samples = [] %}
    {% for row in repeated %}
      {% do samples.append('({}) in {} rows'.format(row[0], row[1])) %}
    {% endfor %}
    {% do exceptions.raise_compiler_error(
      'unique_key ({}) is not unique in {} of "{}": {} {} repeated: {}'.format(
        keys | join(', '), rows, model.name, repeated[0][2],
        'key is' if repeated[0][2] == 1 else 'keys are', samples | join(', '))) %}
  {% endif %}
{% endmacro %}
