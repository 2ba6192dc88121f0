{#
  Tables and views as dbt builds them. xform has a quicker way, and comes here only for a project
  that calls these from a materialization of its own, or overrides a macro that they use.
#}

{# Runs the caller's block between the node's hooks, and commits where dbt does. #}
{% macro xform_with_hooks(relation) %}
  {% do run_hooks(pre_hooks, inside_transaction=false) %}
  {% do run_hooks(pre_hooks, inside_transaction=true) %}
  {% do caller() %}
  {% do run_hooks(post_hooks, inside_transaction=true) %}
  {% do apply_grants(relation, config.get('grants'), true) %}
  {% do persist_docs(relation, model) %}
  {% do adapter.commit() %}
  {% do run_hooks(post_hooks, inside_transaction=false) %}
{% endmacro %}

{# Builds the relation under another name, and then gives it the place of the old one. #}
{% macro xform_rebuild(relation) %}
  {% set replacement = make_intermediate_relation(relation) %}
  {% do drop_relation_if_exists(load_cached_relation(replacement)) %}
  {% call statement('main') %}{{ get_create_sql(replacement, sql) }}{% endcall %}
  {% do create_indexes(replacement) if relation.is_table %}

  {% set existing = load_cached_relation(relation) %}
  {% set backup = make_backup_relation(relation, existing.type) if existing else none %}
  {% if existing %}
    {% do drop_relation_if_exists(load_cached_relation(backup)) %}
    {% do adapter.rename_relation(existing, backup) %}
  {% endif %}
  {% do adapter.rename_relation(replacement, relation) %}
  {% do drop_relation_if_exists(backup) %}
{% endmacro %}

{% macro xform_materialize_as(type) %}
  {% set relation = this.incorporate(type=type) %}
  {% call dbt.xform_with_hooks(relation) %}{% do dbt.xform_rebuild(relation) %}{% endcall %}
  {% do return({'relations': [relation]}) %}
{% endmacro %}

{% materialization table, default %}
  {% do return(dbt.xform_materialize_as('table')) %}
{% endmaterialization %}

{% materialization view, default %}
  {% do return(dbt.xform_materialize_as('view')) %}
{% endmaterialization %}

{% materialization materialized_view, default %}
  {% do return(dbt.xform_materialize_as('materialized_view')) %}
{% endmaterialization %}

{% macro create_or_replace_view() %}
  {% do return(dbt.xform_materialize_as('view')) %}
{% endmacro %}
