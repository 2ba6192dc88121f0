{# Finding relations, and naming those that stand beside one while it is rebuilt. #}

{% macro load_cached_relation(relation) %}
  {% do return(adapter.get_relation(relation.database, relation.schema, relation.identifier)) %}
{% endmacro %}

{% macro load_relation(relation) %}
  {% do return(load_cached_relation(relation)) %}
{% endmacro %}

{% macro get_or_create_relation(database, schema, identifier, type) %}
  {% do return(adapter.dispatch('get_or_create_relation', 'dbt')(database, schema, identifier, type)) %}
{% endmacro %}

{% macro default__get_or_create_relation(database, schema, identifier, type) %}
  {% set existing = adapter.get_relation(database, schema, identifier) %}
  {% do return([existing is not none, existing or api.Relation.create(database, schema, identifier, type)]) %}
{% endmacro %}

{# A name that has to be cut ends in a hash, so that two long names stay apart. #}
{% macro postgres__make_relation_with_suffix(base_relation, suffix, dstring) %}
  {% set ending = suffix ~ (modules.datetime.datetime.now().strftime('%H%M%S%f') if dstring else '') %}
  {% set stem = base_relation.identifier %}
  {% for kept in range(stem | length, -1, -1) %}
    {% set name = (stem if loop.first else stem[:kept] ~ local_md5(stem)[:6]) ~ ending %}
    {% if name.encode() | length <= base_relation.relation_max_name_length() %}
      {% do return(base_relation.replace_path(identifier=name)) %}
    {% endif %}
  {% endfor %}
  {% do exceptions.raise_compiler_error('suffix "' ~ ending ~ '" is too long for the name of a relation') %}
{% endmacro %}

{% macro make_intermediate_relation(base_relation, suffix='__dbt_tmp') %}
  {% do return(adapter.dispatch('make_intermediate_relation', 'dbt')(base_relation, suffix)) %}
{% endmacro %}

{% macro postgres__make_intermediate_relation(base_relation, suffix='__dbt_tmp') %}
  {% do return(dbt.postgres__make_relation_with_suffix(base_relation, suffix, false)) %}
{% endmacro %}

{% macro make_backup_relation(base_relation, backup_relation_type, suffix='__dbt_backup') %}
  {% do return(adapter.dispatch('make_backup_relation', 'dbt')(base_relation, backup_relation_type, suffix)) %}
{% endmacro %}

{% macro postgres__make_backup_relation(base_relation, backup_relation_type, suffix='__dbt_backup') %}
  {% set backup = dbt.postgres__make_relation_with_suffix(base_relation, suffix, false) %}
  {% do return(backup.incorporate(type=backup_relation_type)) %}
{% endmacro %}

{% macro make_temp_relation(base_relation, suffix='__dbt_tmp') %}
  {% do return(adapter.dispatch('make_temp_relation', 'dbt')(base_relation, suffix)) %}
{% endmacro %}

{% macro postgres__make_temp_relation(base_relation, suffix='__dbt_tmp') %}
  {% set temporary = dbt.postgres__make_relation_with_suffix(base_relation, suffix, true) %}
  {% do return(temporary.replace_path(database=none, schema=none)) %}
{% endmacro %}

{% macro default__make_temp_relation(base_relation, suffix) %}
  {% do return(dbt.postgres__make_relation_with_suffix(base_relation, suffix, false)) %}
{% endmacro %}

{# The words for a relation's type in DDL. #}
{% macro xform_kind_of(relation) -%}
  {{ {'materialized_view': 'materialized view', 'external': 'foreign table'}.get(relation.type, relation.type) }}
{%- endmacro %}
