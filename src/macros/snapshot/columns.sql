{# A snapshot's own columns, its keys and its clock. #}

{# The meta columns as they are written in SQL, by their usual names. #}
{% macro xform_snapshot_names() %}
  {% set renamed = config.get('snapshot_meta_column_names') or {} %}
  {% set names = {} %}
  {% for usual in ['dbt_valid_to', 'dbt_valid_from', 'dbt_scd_id', 'dbt_updated_at', 'dbt_is_deleted'] %}
    {% do names.update({usual: renamed.get(usual) or usual}) %}
  {% endfor %}
  {{ return(names) }}
{% endmacro %}

{% macro get_snapshot_table_column_names() %}
  {{ return(xform_snapshot_names()) }}
{% endmacro %}

{% macro xform_snapshot_column_names(relation) %}
  {{ return(adapter.get_columns_in_relation(relation) | map(attribute='name') | list) }}
{% endmacro %}

{# On lines of its own, as it may end in a comment. #}
{% macro xform_snapshot_subquery(sql) %}
  {{ return('(\n' ~ sql ~ '\n)') }}
{% endmacro %}

{# The names of the base types of expressions over a relation or subquery.  No row is read. #}
{% macro xform_snapshot_types(source, expressions) %}
  {% set probe %}
    select {% for expression in expressions %}pg_typeof(coalesce({{ expression }}, null))::text{{ ', ' if not loop.last }}{% endfor %}
    from (select) as xform_one_row
    left join {{ source }} as snapshot_query on false
  {% endset %}
  {{ return(run_query(probe).rows[0] | list) }}
{% endmacro %}

{# dbt also lets a snapshot be dated by a counter, or by text. #}
{% macro xform_snapshot_is_time(type) %}
  {{ return(type == 'date' or type.startswith('timestamp ')) }}
{% endmacro %}

{# The updated_at that a stored version had, which may be before its start.  Old tables lack it. #}
{% macro xform_snapshot_stored_time(table, alias) %}
  {% set names = xform_snapshot_names() %}
  {% if xform_stored_name(names.dbt_updated_at) in xform_snapshot_column_names(table) %}
    {{ return('coalesce({0}.{dbt_updated_at}, {0}.{dbt_valid_from})'.format(alias, **names)) }}
  {% endif %}
  {{ return(alias ~ '.' ~ names.dbt_valid_from) }}
{% endmacro %}

{# A condition on a version.  Those from before dbt_valid_to_current was set still end in NULL. #}
{% macro xform_snapshot_is_current() %}
  {% set end = xform_snapshot_names().dbt_valid_to %}
  {% set marker = config.get('dbt_valid_to_current') %}
  {{ return(('({0} is null or {0} = ({1}))' if marker else '({0} is null)').format(end, marker)) }}
{% endmacro %}

{% macro xform_snapshot_is_deleted(strategy) %}
  {{ return("snapshotted_data.{dbt_is_deleted} = 'True'".format(**xform_snapshot_names())
            if strategy.hard_deletes == 'new_record' else 'false') }}
{% endmacro %}

{# The branch that is never taken gives the column the type of updated_at. #}
{% macro get_dbt_valid_to_current(strategy, columns) -%}
  case when false then {{ strategy.updated_at }} else {{ config.get('dbt_valid_to_current') or 'null' }} end as {{ columns.dbt_valid_to }}
{%- endmacro %}


{# The names under which staged rows carry the parts of their key. #}
{% macro xform_snapshot_key_columns(unique_key) %}
  {% if unique_key is string %}
    {{ return(['dbt_unique_key']) }}
  {% endif %}
  {% set names = [] %}
  {% for _ in unique_key %}
    {% do names.append('dbt_unique_key_' ~ loop.index) %}
  {% endfor %}
  {{ return(names) }}
{% endmacro %}

{% macro unique_key_fields(unique_key) -%}
  {%- for key, name in zip(xform_as_list(unique_key), xform_snapshot_key_columns(unique_key)) -%}
    {{ key }} as {{ name }}{{ ', ' if not loop.last }}
  {%- endfor -%}
{%- endmacro %}

{# Plain equality serves for each part of the key that is not among the nullable. #}
{% macro xform_snapshot_key_match(unique_key, nullable, left='snapshotted_data', right='source_data') %}
  {% set matches = [] %}
  {% for key, name in zip(xform_as_list(unique_key), xform_snapshot_key_columns(unique_key)) %}
    {% do matches.append(xform_key_match(right ~ '.' ~ name, left ~ '.' ~ name, key in nullable)) %}
  {% endfor %}
  {{ return(matches | join(' and ')) }}
{% endmacro %}

{% macro unique_key_join_on(unique_key, identifier, from_identifier) %}
  {{ return(xform_snapshot_key_match(unique_key, xform_as_list(unique_key), identifier, from_identifier)) }}
{% endmacro %}

{% macro unique_key_is_null(unique_key, identifier) %}
  {{ return('{}.{} is null'.format(identifier, xform_snapshot_key_columns(unique_key)[0])) }}
{% endmacro %}

{% macro unique_key_is_not_null(unique_key, identifier) %}
  {{ return('{}.{} is not null'.format(identifier, xform_snapshot_key_columns(unique_key)[0])) }}
{% endmacro %}


{% macro snapshot_get_time() %}
  {{ return(adapter.dispatch('snapshot_get_time', 'dbt')()) }}
{% endmacro %}

{% macro default__snapshot_get_time() %}
  {{ return(current_timestamp()) }}
{% endmacro %}

{% macro postgres__snapshot_get_time() %}
  {{ return(current_timestamp() | trim ~ '::timestamp without time zone') }}
{% endmacro %}

{% macro snapshot_string_as_time(timestamp) %}
  {{ return(adapter.dispatch('snapshot_string_as_time', 'dbt')(timestamp)) }}
{% endmacro %}

{% macro postgres__snapshot_string_as_time(timestamp) %}
  {{ return("'{}'::timestamp without time zone".format(timestamp | replace("'", "''"))) }}
{% endmacro %}

{% macro get_snapshot_get_time_data_type() %}
  {{ return(get_column_schema_from_query('select ' ~ snapshot_get_time() ~ ' as seen')[0].dtype) }}
{% endmacro %}

{% macro get_updated_at_column_data_type(snapshot_sql) %}
  {% for column in get_column_schema_from_query(snapshot_sql) if column.name | lower == 'dbt_updated_at' %}
    {{ return(column.dtype) }}
  {% endfor %}
  {{ return(none) }}
{% endmacro %}

{% macro check_time_data_types(sql) %}
  {% if adapter.get_hard_deletes_behavior(config) != 'ignore' %}
    {% set clock, dated = get_snapshot_get_time_data_type(), get_updated_at_column_data_type(sql) %}
    {% if dated and dated != clock %}
      {% do exceptions.warn_snapshot_timestamp_data_types(clock, dated) %}
    {% endif %}
  {% endif %}
{% endmacro %}
