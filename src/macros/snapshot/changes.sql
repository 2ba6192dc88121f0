{#
  The SQL that finds and records a snapshot's changes, in three steps:

    comparison   one pass over the source and the current versions, giving a verdict on each key
    changes      for the keys with a verdict, the versions to close and to insert
    merge        closes and inserts them
#}

{% macro build_snapshot_table(strategy, sql) %}
  {{ return(adapter.dispatch('build_snapshot_table', 'dbt')(strategy, sql)) }}
{% endmacro %}

{% macro default__build_snapshot_table(strategy, sql) -%}
  {%- set names = xform_snapshot_names() -%}
  select
    *,
    {{ strategy.scd_id }} as {{ names.dbt_scd_id }},
    {{ strategy.updated_at }} as {{ names.dbt_updated_at }},
    {{ strategy.updated_at }} as {{ names.dbt_valid_from }},
    {{ get_dbt_valid_to_current(strategy, names) }}
    {%- if strategy.hard_deletes == 'new_record' %},
    'False' as {{ names.dbt_is_deleted }}
    {%- endif %}
  from {{ xform_snapshot_subquery(sql) }} as sbq
{%- endmacro %}

{# The rows of a query, followed by the columns that execute/snapshot_screen.h describes. #}
{% macro xform_snapshot_screened(strategy, sql, updated_at, is_wanted) -%}
  select
    *,
    {{ unique_key_fields(strategy.unique_key) }},
    {{ is_wanted }} as xform_is_wanted,
    ({{ updated_at }}) is null as xform_is_undated,
    false as xform_is_backdated
  from {{ xform_snapshot_subquery(sql) }} as snapshot_query
{%- endmacro %}

{# The table's current versions, or else its closed ones, with their keys. #}
{% macro xform_snapshot_versions(strategy, table, current=true) -%}
  (
    select *, {{ unique_key_fields(strategy.unique_key) }}, true as xform_is_present
    from {{ table }}
    where {{ 'not ' if not current }}{{ xform_snapshot_is_current() }}
  ) as snapshotted_data
{%- endmacro %}

{#
  A row for each row of the source, and for each current version that is gone if that matters.
  It ends with the columns that execute/snapshot_screen.h describes.  The verdict is one of:

    new        the key has no current version
    changed    the strategy says so
    returned   the current version records a deletion
    vanished   the key is not in the source
#}
{% macro xform_snapshot_comparison(strategy, source_sql, table, match, finds_deletions=true) -%}
  {%- set names = xform_snapshot_names() -%}
  {%- set finds_deletions = finds_deletions and strategy.hard_deletes in ['invalidate', 'new_record'] -%}
  {%- set is_deleted = xform_snapshot_is_deleted(strategy) -%}
  {%- set verdict -%}
    case
      when snapshotted_data.xform_is_present is null then 'new'
      when {{ is_deleted }} then case when source_data.xform_is_present then 'returned' end
      when source_data.xform_is_present is null then 'vanished'
      when {{ strategy.row_changed }} then 'changed'
    end
  {%- endset -%}

  select
    {%- for name in get_columns_in_query(xform_snapshot_subquery(source_sql)) %}
    source_data.{{ adapter.quote(name) }},
    {%- endfor %}
    {{ verdict }} as xform_verdict,
    snapshotted_data.{{ names.dbt_scd_id }} as xform_old_id,
    snapshotted_data.{{ names.dbt_valid_from }} as xform_old_start,
    {%- for key in xform_snapshot_key_columns(strategy.unique_key) %}
    coalesce(source_data.{{ key }}, snapshotted_data.{{ key }}) as {{ key }},
    {%- endfor %}
    {{ verdict }} is not null as xform_is_wanted,
    source_data.xform_is_present and source_data.{{ names.dbt_updated_at }} is null as xform_is_undated,
    {% if config.get('updated_at') -%}
      source_data.{{ names.dbt_updated_at }} < {{ xform_snapshot_stored_time(table, 'snapshotted_data') }} and not ({{ is_deleted }}) is true
    {%- else -%}
      false
    {%- endif %} as xform_is_backdated
  from (
    select
      *,
      {{ unique_key_fields(strategy.unique_key) }},
      {{ strategy.updated_at }} as {{ names.dbt_updated_at }},
      {{ strategy.updated_at }} as {{ names.dbt_valid_from }},
      true as xform_is_present
    from {{ xform_snapshot_subquery(source_sql) }} as snapshot_query
  ) as source_data
  {{ 'full' if finds_deletions else 'left' }} join {{ xform_snapshot_versions(strategy, table) }} on {{ match }}
{%- endmacro %}

{#
  When the next version of a key starts, and so the current one ends.  That is its updated_at if
  this lies after all of the key's history; otherwise the change is dated when it was seen.
#}
{% macro xform_snapshot_start(is_time, seen) -%}
  {%- set after_old_start = "xform_old_start + interval '1 microsecond'" -%}
  {%- if is_time -%}
    case
      when xform_verdict = 'new' and xform_last_end is null then xform_updated_at
      when xform_verdict = 'changed' and coalesce(xform_updated_at > xform_old_start, xform_updated_at is not null)
        then xform_updated_at
      when xform_verdict = 'vanished' then greatest({{ seen }}, {{ after_old_start }})
      else greatest({{ seen }}, {{ after_old_start }}, xform_last_end, xform_updated_at)
    end
  {%- else -%}
    greatest(xform_updated_at, xform_old_start, xform_last_end)
  {%- endif -%}
{%- endmacro %}

{# One branch of the changes.  Values replace the columns that they name. #}
{% macro xform_snapshot_change(strategy, change_type, columns, values) -%}
  select
    {{ change_type }} as dbt_change_type
    {%- for column in columns %},
    {{ values.get(column, 'source_data.' ~ column) }} as {{ column }}
    {%- endfor %}
    {%- if strategy.hard_deletes == 'new_record' %},
    '{{ values.get('is_deleted', false) }}' as {{ xform_snapshot_names().dbt_is_deleted }}
    {%- endif %}
  from xform_dated as source_data
{%- endmacro %}

{# Rows in the form that snapshot_merge_sql takes, from a relation that holds a comparison. #}
{% macro xform_snapshot_changes(strategy, source_sql, table, match, comparison) -%}
  {%- set names = xform_snapshot_names() -%}
  {%- set keys = xform_snapshot_key_columns(strategy.unique_key) -%}
  {%- set source = xform_snapshot_subquery(source_sql) -%}
  {%- set is_time = xform_snapshot_is_time(xform_snapshot_types(source, [strategy.updated_at])[0]) -%}
  {%- if not is_time and strategy.hard_deletes in ['invalidate', 'new_record'] -%}
    {%- do exceptions.raise_compiler_error('hard_deletes needs an updated_at that is a date or a timestamp') -%}
  {%- endif -%}

  {%- set stored = xform_snapshot_column_names(table) -%}
  {%- set columns, last_values = [], {} -%}
  {%- for name in get_columns_in_query(source) -%}
    {%- do columns.append(adapter.quote(name)) -%}
    {%- do last_values.update({columns[-1]: 'snapshotted_data.' ~ columns[-1]} if name in stored else {}) -%}
  {%- endfor -%}
  {%- do columns.extend(keys + [names.dbt_updated_at, names.dbt_valid_from, names.dbt_valid_to, names.dbt_scd_id]) -%}
  {%- set dated = {names.dbt_updated_at: 'xform_updated_at', names.dbt_valid_from: 'xform_start'} -%}

  with xform_endings as (
    select source_data.{{ keys | join(', source_data.') }}, max(snapshotted_data.{{ names.dbt_valid_to }}) as xform_last_end
    from {{ comparison }} as source_data
    join {{ xform_snapshot_versions(strategy, table, current=false) }} on {{ match }}
    where xform_verdict = 'new'
    group by source_data.{{ keys | join(', source_data.') }}
  ),

  xform_dated as {{ 'not materialized ' if xform_distribution }}(
    select source_data.*, {{ xform_snapshot_start(is_time, snapshot_get_time()) }} as xform_start
    from (
      select
        *,
        {{ strategy.updated_at }} as xform_updated_at,
        {{ strategy.scd_id }} as xform_new_id,
        {{ get_dbt_valid_to_current(strategy, names) }}
      from {{ comparison }} as snapshot_query
      where xform_verdict is not null
    ) as source_data
    left join xform_endings as snapshotted_data on {{ match }}
  )

  {# An id that was made from another time than the version's start may be in use already. -#}
  {% set new_id = 'case when xform_start is not distinct from xform_updated_at then xform_new_id else {} end'.format(
        snapshot_hash_arguments(keys + ['xform_start'])) -%}
  {{ xform_snapshot_change(strategy, "'insert'", columns, dict(dated, **{names.dbt_scd_id: new_id})) }}
  where xform_verdict <> 'vanished'

  union all
  {{ xform_snapshot_change(
    strategy, "case when xform_verdict = 'vanished' then 'delete' else 'update' end", columns,
    dict(dated, **{names.dbt_valid_to: 'xform_start', names.dbt_scd_id: 'xform_old_id'})) }}
  where xform_verdict <> 'new'

  {%- if strategy.hard_deletes == 'new_record' %}

  union all
  {{ xform_snapshot_change(strategy, "'insert'", columns, dict(last_values, is_deleted=true, **{
    names.dbt_updated_at: 'xform_start',
    names.dbt_valid_from: 'xform_start',
    names.dbt_scd_id: snapshot_hash_arguments(['xform_old_id', 'xform_start']),
  })) }}
  join {{ xform_snapshot_versions(strategy, table) }} on {{ match }}
  where xform_verdict = 'vanished'
  {%- endif %}
{%- endmacro %}

{% macro snapshot_staging_table(strategy, source_sql, target_relation) %}
  {{ return(adapter.dispatch('snapshot_staging_table', 'dbt')(strategy, source_sql, target_relation)) }}
{% endmacro %}

{% macro default__snapshot_staging_table(strategy, source_sql, target_relation) -%}
  {%- set match = unique_key_join_on(strategy.unique_key, 'snapshotted_data', 'source_data') -%}
  with xform_comparison as (
    select * from ({{ xform_snapshot_comparison(strategy, source_sql, target_relation, match) }}) as compared
    where xform_is_wanted
  )
  select * from (
    {{ xform_snapshot_changes(strategy, source_sql, target_relation, match, 'xform_comparison') }}
  ) as changes
{%- endmacro %}

{% macro build_snapshot_staging_table(strategy, sql, target_relation) %}
  {% set staging = make_temp_relation(target_relation) %}
  {% call statement('build_snapshot_staging_relation') %}
    {{ create_table_as(true, staging, snapshot_staging_table(strategy, sql, target_relation)) }}
  {% endcall %}
  {{ return(staging) }}
{% endmacro %}


{#
  Two keys can have one id: NULL hashes as the empty string does, and a key may hold the separator.
  So given the unique_key, a version is closed only if its key matches too.
#}
{% macro xform_snapshot_merge(table, changes, columns, unique_key=[]) -%}
  {%- set names = xform_snapshot_names() -%}
  {%- set keys = xform_snapshot_key_columns(unique_key) -%}
  update {{ table }}
  set {{ names.dbt_valid_to }} = xform_end
  from (
    select {{ ([names.dbt_scd_id ~ '::text as xform_id', names.dbt_valid_to ~ ' as xform_end'] + keys) | join(', ') }}
    from {{ changes }}
    where dbt_change_type in ('update', 'delete')
  ) as xform_closed
  where {{ names.dbt_scd_id }}::text = xform_id
    and {{ xform_snapshot_is_current() }}
    {%- for key, name in zip(xform_as_list(unique_key), keys) %}
    and ({{ key }}) {{ '=' if xform_distribution and xform_distribution.key_position == loop.index0 else 'is not distinct from' }} xform_closed.{{ name }}
    {%- endfor %};

  insert into {{ table }} ({{ columns | join(', ') }})
  select {{ columns | join(', ') }} from {{ changes }} where dbt_change_type = 'insert'
{%- endmacro %}

{% macro snapshot_merge_sql(target, source, insert_cols) %}
  {{ return(adapter.dispatch('snapshot_merge_sql', 'dbt')(target, source, insert_cols)) }}
{% endmacro %}

{% macro default__snapshot_merge_sql(target, source, insert_cols) -%}
  {{ xform_snapshot_merge(target, source, insert_cols) }};
{%- endmacro %}

{% macro postgres__snapshot_merge_sql(target, source, insert_cols) -%}
  {{ xform_snapshot_merge(target, source, insert_cols) }};
{%- endmacro %}
