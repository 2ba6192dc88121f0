{# Creating and dropping schemas. #}

{% macro xform_schema_of(relation) -%}
  {{ adapter.verify_database(relation.database) if relation.database -}}
  {{ relation.without_identifier().include(database=false) }}
{%- endmacro %}

{% macro create_schema(relation) %}
  {% do return(adapter.dispatch('create_schema', 'dbt')(relation)) %}
{% endmacro %}

{% macro postgres__create_schema(relation) %}
  {% call statement('create_schema') %}create schema if not exists {{ dbt.xform_schema_of(relation) }}{% endcall %}
{% endmacro %}

{% macro drop_schema(relation) %}
  {% do return(adapter.dispatch('drop_schema', 'dbt')(relation)) %}
{% endmacro %}

{# In place of CASCADE, each relation is dropped by name, and a view before what it reads. #}
{% macro postgres__drop_schema(relation) %}
  {% set name = dbt.xform_schema_of(relation) %}
  {% call statement('drop_schema') %}
    {% for member in dbt.xform_relations_in_drop_order(name) %}
      {{ get_drop_sql(api.Relation.create(none, member[0], member[1], member[2]).quote(true, true, true)) }};
    {% endfor %}
    drop schema if exists {{ name }}
  {% endcall %}
{% endmacro %}

{% macro drop_schema_named(schema_name) %}
  {% do return(adapter.dispatch('drop_schema_named', 'dbt')(schema_name)) %}
{% endmacro %}

{% macro default__drop_schema_named(schema_name) %}
  {% do adapter.drop_schema(api.Relation.create(schema=schema_name)) %}
{% endmacro %}
