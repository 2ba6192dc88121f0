{# Dropping and emptying relations. Nothing cascades, and only what the project built is dropped. #}

{% macro xform_drop_sql(kind, relation) -%}
  {% do adapter.require_built(relation, 'drop') -%}
  drop {{ kind }} if exists {{ relation.render() }}
{%- endmacro %}

{% macro drop_table(relation) %}
  {% do return(adapter.dispatch('drop_table', 'dbt')(relation)) %}
{% endmacro %}

{% macro postgres__drop_table(relation) %}
  {% do return(dbt.xform_drop_sql('table', relation)) %}
{% endmacro %}

{% macro drop_view(relation) %}
  {% do return(adapter.dispatch('drop_view', 'dbt')(relation)) %}
{% endmacro %}

{% macro postgres__drop_view(relation) %}
  {% do return(dbt.xform_drop_sql('view', relation)) %}
{% endmacro %}

{% macro drop_materialized_view(relation) %}
  {% do return(adapter.dispatch('drop_materialized_view', 'dbt')(relation)) %}
{% endmacro %}

{% macro postgres__drop_materialized_view(relation) %}
  {% do return(dbt.xform_drop_sql('materialized view', relation)) %}
{% endmacro %}

{% macro get_drop_sql(relation) %}
  {% do return(adapter.dispatch('get_drop_sql', 'dbt')(relation)) %}
{% endmacro %}

{% macro default__get_drop_sql(relation) %}
  {% set by_type = {'table': drop_table, 'view': drop_view, 'materialized_view': drop_materialized_view} %}
  {% if relation.type in by_type %}
    {% do return(by_type[relation.type](relation)) %}
  {% endif %}
  {% do return(dbt.xform_drop_sql(dbt.xform_kind_of(relation), relation)) %}
{% endmacro %}

{% macro drop_relation(relation) %}
  {% do return(adapter.dispatch('drop_relation', 'dbt')(relation)) %}
{% endmacro %}

{% macro default__drop_relation(relation) %}
  {% call statement('drop_relation', auto_begin=false) %}{{ get_drop_sql(relation) }}{% endcall %}
{% endmacro %}

{% macro drop_relation_if_exists(relation) %}
  {% if relation is not none %}
    {% do adapter.drop_relation(relation) %}
  {% endif %}
{% endmacro %}

{% macro handle_existing_table(full_refresh, old_relation) %}
  {% do return(adapter.dispatch('handle_existing_table', 'dbt')(full_refresh, old_relation)) %}
{% endmacro %}

{% macro default__handle_existing_table(full_refresh, old_relation) %}
  {% do adapter.drop_relation(old_relation) %}
{% endmacro %}

{% macro truncate_relation(relation) %}
  {% do return(adapter.dispatch('truncate_relation', 'dbt')(relation)) %}
{% endmacro %}

{% macro default__truncate_relation(relation) %}
  {% call statement('truncate_relation') %}truncate table {{ relation.render() }}{% endcall %}
{% endmacro %}
