{# Seeds as dbt loads them, for a project that wraps the materialization or overrides these. #}

{% macro get_seed_column_quoted_csv(model, column_names) -%}
  {% for name in column_names -%}
    {{ adapter.quote_seed_column(name, model.config.get('quote_columns')) }}{{ ', ' if not loop.last }}
  {%- endfor %}
{%- endmacro %}

{% macro create_csv_table(model, agate_table) %}
  {% do return(adapter.dispatch('create_csv_table', 'dbt')(model, agate_table)) %}
{% endmacro %}

{% macro default__create_csv_table(model, agate_table) %}
  {% set definition %}
    create table {{ this.render() }} (
      {%- for name in agate_table.column_names %}
      {{ get_seed_column_quoted_csv(model, [name]) }}
      {{ model.config.column_types.get(name) or adapter.convert_type(agate_table, loop.index0) }}{{ ',' if not loop.last }}
      {%- endfor %}
    )
  {% endset %}
  {% do run_query(definition) %}
  {% do return(definition) %}
{% endmacro %}

{% macro reset_csv_table(model, full_refresh, old_relation, agate_table) %}
  {% do return(adapter.dispatch('reset_csv_table', 'dbt')(model, full_refresh, old_relation, agate_table)) %}
{% endmacro %}

{% macro default__reset_csv_table(model, full_refresh, old_relation, agate_table) %}
  {% if full_refresh %}
    {% do adapter.drop_relation(old_relation) %}
    {% do return(create_csv_table(model, agate_table)) %}
  {% endif %}
  {% do adapter.require_built(old_relation, 'replace') %}
  {% do adapter.truncate_relation(old_relation) %}
  {% do return('truncate table ' ~ old_relation.render()) %}
{% endmacro %}

{% macro get_binding_char() %}
  {% do return(adapter.dispatch('get_binding_char', 'dbt')()) %}
{% endmacro %}

{% macro default__get_binding_char() -%}
  %s
{%- endmacro %}

{% macro get_batch_size() %}
  {% do return(adapter.dispatch('get_batch_size', 'dbt')()) %}
{% endmacro %}

{% macro default__get_batch_size() %}
  {% do return(10000) %}
{% endmacro %}

{% macro load_csv_rows(model, agate_table) %}
  {% do return(adapter.dispatch('load_csv_rows', 'dbt')(model, agate_table)) %}
{% endmacro %}

{% macro default__load_csv_rows(model, agate_table) %}
  {% set target_list = this.render() ~ ' (' ~ get_seed_column_quoted_csv(model, agate_table.column_names) ~ ')' %}
  {% set insert = 'insert into ' ~ target_list | replace('%', '%%') ~ ' values ' %}
  {% set one_row = '(' ~ ([get_binding_char()] * agate_table.column_names | length) | join(', ') ~ ')' %}
  {% for rows in agate_table.rows | batch(get_batch_size()) %}
    {% set cells = [] %}
    {% for row in rows %}
      {% do cells.extend(row) %}
    {% endfor %}
    {% do adapter.add_query(insert ~ ([one_row] * rows | length) | join(', '), bindings=cells) %}
  {% endfor %}
  {% do return(insert ~ one_row) %}
{% endmacro %}

{% macro get_csv_sql(create_or_truncate_sql, insert_sql) %}
  {% do return(adapter.dispatch('get_csv_sql', 'dbt')(create_or_truncate_sql, insert_sql)) %}
{% endmacro %}

{% macro default__get_csv_sql(create_or_truncate_sql, insert_sql) %}
  {{ create_or_truncate_sql }};
  {{ insert_sql }}
{% endmacro %}

{% materialization seed, default %}
  {% set relation = this.incorporate(type='table') %}
  {% set contents = load_agate_table() %}
  {% set count = contents.rows | length %}
  {% set verb = 'CREATE' if should_full_refresh() else 'INSERT' %}
  {% do store_result('agate_table', 'OK', contents) %}

  {% call dbt.xform_with_hooks(relation) %}
    {% set existing = load_cached_relation(relation) %}
    {% set is_new = not existing or not existing.is_table or should_full_refresh() %}
    {% do reset_csv_table(model, is_new, existing, contents) if existing else create_csv_table(model, contents) %}
    {% do load_csv_rows(model, contents) if count > 0 %}
    {% do create_indexes(relation) if is_new %}
  {% endcall %}
  {% do store_raw_result('main', verb ~ ' ' ~ count, verb, count) %}
  {% do return({'relations': [relation]}) %}
{% endmaterialization %}
