{# Snapshots are taken natively.  This serves a project whose own materialization calls it. #}

{% macro create_columns(relation, columns) %}
  {{ adapter.dispatch('create_columns', 'dbt')(relation, columns) }}
{% endmacro %}

{% macro default__create_columns(relation, columns) %}
  {% for column in columns %}
    {% do run_query('alter table {} add column {} {}'.format(
      relation, adapter.quote(column.name), column.expanded_data_type)) %}
  {% endfor %}
{% endmacro %}

{% macro post_snapshot(staging_relation) %}
  {{ adapter.dispatch('post_snapshot', 'dbt')(staging_relation) }}
{% endmacro %}

{% macro default__post_snapshot(staging_relation) %}
{% endmacro %}

{# The columns of staged rows that do not go into the table. #}
{% macro xform_snapshot_staging_columns(strategy) %}
  {{ return(['dbt_change_type', 'xform_verdict', 'xform_old_id', 'xform_old_start',
             'xform_sign', 'xform_transaction', 'xform_position', 'xform_seen']
            + xform_snapshot_key_columns(strategy.unique_key)) }}
{% endmacro %}

{% macro xform_snapshot_new_columns(strategy, staging, table) %}
  {{ return(adapter.get_missing_columns(staging, table)
            | rejectattr('name', 'in', xform_snapshot_staging_columns(strategy)) | list) }}
{% endmacro %}

{% macro xform_snapshot_written_columns(strategy, staging) %}
  {% set quoted = [] %}
  {% for name in xform_snapshot_column_names(staging) | reject('in', xform_snapshot_staging_columns(strategy)) %}
    {% do quoted.append(adapter.quote(name)) %}
  {% endfor %}
  {{ return(quoted) }}
{% endmacro %}

{% macro xform_snapshot_check_table(strategy, table) %}
  {% do adapter.assert_valid_snapshot_target_given_strategy(table, xform_snapshot_names(), strategy) %}
{% endmacro %}

{% macro xform_snapshot_refuse_overlaps(strategy, table) %}
  {% do xform_refuse_repeated_keys(
    table, xform_as_list(strategy.unique_key), 'the current versions', xform_snapshot_is_current()) %}
{% endmacro %}

{#
  The time columns of the table that hold the staged times exactly, whatever their type.  So a
  table that is dated by days stays so until a change has to be dated by the clock.
#}
{% macro xform_snapshot_fitting_times(staging, table) %}
  {% set names = xform_snapshot_names() %}
  {% set staged_types = {} %}
  {% for column in adapter.get_columns_in_relation(staging) %}
    {% do staged_types.update({column.name: column.dtype}) %}
  {% endfor %}

  {% set times = [] %}
  {% for name in [names.dbt_updated_at, names.dbt_valid_from, names.dbt_valid_to] %}
    {% do times.append(xform_stored_name(name)) %}
  {% endfor %}

  {% set fitting = [] %}
  {% for column in adapter.get_columns_in_relation(table)
        if column.name in times and staged_types.get(column.name, column.dtype) != column.dtype
          and xform_snapshot_is_time(column.dtype) and xform_snapshot_is_time(staged_types[column.name]) %}
    {% set probe = 'select 1 from {0} where {1} <> {1}::{2} limit 1'.format(staging, column.quoted, column.dtype) %}
    {% do fitting.extend([] if run_query(probe).rows | length else [column.name]) %}
  {% endfor %}
  {{ return(fitting) }}
{% endmacro %}

{% materialization snapshot, default %}
  {% set table = this.incorporate(type='table') %}
  {% set existing = load_cached_relation(this) %}
  {% if existing is not none and not existing.is_table %}
    {% do exceptions.relation_wrong_type(existing, 'table') %}
  {% endif %}

  {{ run_hooks(pre_hooks, inside_transaction=false) }}
  {{ run_hooks(pre_hooks, inside_transaction=true) }}

  {% set strategy = xform_snapshot_strategy(existing is not none) %}
  {% if existing is none %}
    {% call statement('main') %}{{ create_table_as(false, table, build_snapshot_table(strategy, sql)) }}{% endcall %}
    {% do create_indexes(table) %}
  {% else %}
    {% do xform_snapshot_check_table(strategy, table) %}
    {% set staging = build_snapshot_staging_table(strategy, sql, table) %}
    {% do adapter.expand_target_column_types(from_relation=staging, to_relation=table) %}
    {% do create_columns(table, xform_snapshot_new_columns(strategy, staging, table)) %}
    {% call statement('main') %}
      {{ snapshot_merge_sql(table, staging, xform_snapshot_written_columns(strategy, staging)) }}
    {% endcall %}
    {% do post_snapshot(staging) %}
  {% endif %}
  {% do xform_snapshot_refuse_overlaps(strategy, table) %}
  {% do apply_grants(table, config.get('grants'), should_revoke(existing, false)) %}
  {% do persist_docs(table, model) %}

  {{ run_hooks(post_hooks, inside_transaction=true) }}
  {% do adapter.commit() %}
  {{ run_hooks(post_hooks, inside_transaction=false) }}
  {{ return({'relations': [table]}) }}
{% endmaterialization %}
