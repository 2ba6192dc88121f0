{#
  Incremental models are built natively.  This serves a project whose own materialization calls
  it, or that overrides a macro which the native code stands for.
#}

{# Swaps a relation that was made under a passing name for the one, if any, that it replaces. #}
{% macro xform_put_in_place(fresh, existing, destination) %}
  {% if existing is not none %}
    {% do adapter.drop_relation(existing) %}
  {% endif %}
  {% do adapter.rename_relation(fresh, destination) %}
{% endmacro %}

{% macro xform_add_rows(table, strategy) %}
  {% set batch = make_temp_relation(table) %}
  {% do run_query(get_create_table_as_sql(true, batch, sql)) %}
  {% do run_query('analyze ' ~ batch) %}

  {% if not config.get('contract').enforced %}
    {% do adapter.expand_target_column_types(from_relation=batch, to_relation=table) %}
  {% endif %}
  {% set mode = incremental_validate_on_schema_change(config.get('on_schema_change')) %}
  {% set columns = process_schema_changes(mode, batch, table) or adapter.get_columns_in_relation(table) %}

  {% call statement('main') %}
    {{ strategy({
      'target_relation': table,
      'temp_relation': batch,
      'unique_key': config.get('unique_key'),
      'dest_columns': columns,
      'incremental_predicates': config.get('predicates') or config.get('incremental_predicates'),
    }) }}
  {% endcall %}
  {% do run_query('drop table if exists ' ~ batch) %}
{% endmacro %}

{% materialization incremental, default %}
  {% set table = this.incorporate(type='table') %}
  {% set existing = load_cached_relation(this) %}
  {% set afresh = existing is none or not existing.is_table or should_full_refresh() %}
  {% set strategy = adapter.get_incremental_strategy_macro(context, config.get('incremental_strategy') or 'default') %}

  {{ run_hooks(pre_hooks, inside_transaction=false) }}
  {{ run_hooks(pre_hooks, inside_transaction=true) }}

  {% if afresh %}
    {% set fresh = make_intermediate_relation(table) %}
    {% call statement('main') %}{{ get_create_table_as_sql(false, fresh, sql) }}{% endcall %}
    {% do xform_put_in_place(fresh, existing, table) %}
    {% do create_indexes(table) %}
  {% else %}
    {% do xform_add_rows(table, strategy) %}
  {% endif %}
  {% do apply_grants(table, config.get('grants'), should_revoke(existing, afresh)) %}
  {% do persist_docs(table, model) %}

  {{ run_hooks(post_hooks, inside_transaction=true) }}
  {% do adapter.commit() %}
  {{ run_hooks(post_hooks, inside_transaction=false) }}
  {{ return({'relations': [table]}) }}
{% endmaterialization %}
