{# The config "indexes", for materializations that are written as macros. #}

{% macro get_create_index_sql(relation, index_dict) %}
  {% do return(adapter.dispatch('get_create_index_sql', 'dbt')(relation, index_dict)) %}
{% endmacro %}

{% macro postgres__get_create_index_sql(relation, index_dict) -%}
  {% set index = adapter.parse_index(index_dict) -%}
  create {{ 'unique ' if index.unique }}index if not exists {{ adapter.quote(index.render(relation)) }}
  on {{ relation.render() }} {{ 'using ' ~ index.type if index.type }} ({{ index.columns | join(', ') }})
{%- endmacro %}

{% macro create_indexes(relation) %}
  {% do return(adapter.dispatch('create_indexes', 'dbt')(relation)) %}
{% endmacro %}

{% macro default__create_indexes(relation) %}
  {% for index in config.get('indexes') or [] %}
    {% set definition = get_create_index_sql(relation, index) %}
    {% do run_query(definition) if definition %}
  {% endfor %}
{% endmacro %}

{% macro get_drop_index_sql(relation, index_name) %}
  {% do return(adapter.dispatch('get_drop_index_sql', 'dbt')(relation, index_name)) %}
{% endmacro %}

{% macro postgres__get_drop_index_sql(relation, index_name) -%}
  drop index if exists {{ adapter.quote(relation.schema) }}.{{ adapter.quote(index_name) }}
{%- endmacro %}

{% macro get_show_indexes_sql(relation) %}
  {% do return(adapter.dispatch('get_show_indexes_sql', 'dbt')(relation)) %}
{% endmacro %}

{% macro postgres__get_show_indexes_sql(relation) %}
  select relname as name, amname as method, indisunique as "unique",
    (
      select string_agg(attname, ',' order by array_position(indkey, attnum))
      from pg_catalog.pg_attribute
      where attrelid = indrelid and attnum = any (indkey)
    ) as column_names
  from pg_catalog.pg_index
  join pg_catalog.pg_class on pg_class.oid = indexrelid
  join pg_catalog.pg_am on pg_am.oid = relam
  where indrelid = pg_catalog.to_regclass({{ dbt.xform_literal(relation.render()) }})
  order by 1
{% endmacro %}
