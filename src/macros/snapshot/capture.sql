{#
  Folds the changes that a trigger has queued into a snapshot, by the same rules as a run that had
  followed each transaction.  A version depends on the one before it, so each key's changes are
  walked in order; all keys are walked together.
#}

{#
  The queue and the source, read at one instant.  Rows of the source have no sign.  Within a
  transaction a row that is written and then replaced cancels out: nobody saw it.
#}
{% macro xform_capture_read(source_sql, table, image_columns, row_sql) -%}
  select
    {%- for name in get_columns_in_query(xform_snapshot_subquery(source_sql)) %}
    xform_output.{{ adapter.quote(name) }},
    {%- endfor %}
    case when xform_is_row then xform_sum else 0 end as xform_sign,
    xform_transaction,
    xform_position,
    {{ snapshot_get_time() }} + (xform_changed_at - now()) as xform_seen
  from (
    select
      transaction_position as xform_transaction, column_names, image, sum(sign) as xform_sum,
      max(position) as xform_position, max(changed_at) as xform_changed_at
    from xform.captured_changes, lateral (values (old_values, -1), (new_values, 1)) as side (image, sign)
    where snapshot = {{ xform_capture_regclass(table) }} and image is not null
    group by transaction_position, column_names, image
  ) as xform_image
  left join lateral (
    with xform_row as (select {{ image_columns }})
    select *, true as xform_is_row from ({{ row_sql }}) as snapshot_query
  ) as xform_output on true

  union all
  select *, null, null, null, null from {{ xform_snapshot_subquery(source_sql) }} as snapshot_query
{%- endmacro %}

{% macro xform_capture_regclass(table) -%}
  '{{ table.include(database=false) | replace("'", "''") }}'::regclass
{%- endmacro %}

{% macro xform_capture_quoted_columns(captured) %}
  {% set own = xform_snapshot_staging_columns({'unique_key': []}) %}
  {{ return(adapter.get_columns_in_relation(captured) | rejectattr('name', 'in', own) | map(attribute='quoted') | list) }}
{% endmacro %}

{# Takes what was read off the queue.  Returns the query for the source as it was then. #}
{% macro xform_capture_consume(captured, table) %}
  {% do run_query('delete from xform.captured_changes where snapshot = {} and transaction_position in (select xform_transaction from {})'
        .format(xform_capture_regclass(table), captured)) %}
  {{ return('select {} from {} where xform_sign is null'.format(
    xform_capture_quoted_columns(captured) | join(', '), captured)) }}
{% endmacro %}

{#
  Numbered steps.  Each key that changed has first its latest stored version, with a state of open,
  gone or none, and then what each transaction left of it.
#}
{% macro xform_capture_steps(strategy, captured, table) -%}
  {%- set names = xform_snapshot_names() -%}
  {%- set columns = xform_capture_quoted_columns(captured) -%}
  {%- set keys = xform_snapshot_key_columns(strategy.unique_key) | join(', ') -%}
  {%- set is_clocked = strategy.updated_at == snapshot_get_time() -%}
  {%- set updated_at = 'xform_seen' if is_clocked else strategy.updated_at -%}
  {%- set end = 'snapshotted_data.' ~ names.dbt_valid_to -%}

  with xform_events as (
    select distinct on ({{ keys }}, xform_transaction) *
    from (select *, {{ unique_key_fields(strategy.unique_key) }} from {{ captured }} where xform_sign <> 0) as signed
    order by {{ keys }}, xform_transaction, xform_sign desc, xform_position desc
  )
  select *, row_number() over (order by {{ keys }}, xform_position) as xform_step
  from (
    (
      select distinct on ({{ keys }})
        snapshotted_data.{{ columns | join(', snapshotted_data.') }},
        source_data.{{ keys | replace(', ', ', source_data.') }},
        {{ xform_snapshot_stored_time(table, 'snapshotted_data') }} as {{ names.dbt_updated_at }},
        case when {{ xform_snapshot_is_current() }} then snapshotted_data.{{ names.dbt_valid_from }} else {{ end }} end as {{ names.dbt_valid_from }},
        snapshotted_data.{{ names.dbt_scd_id }}::text,
        case
          when xform_is_stored is null then 'none'
          when {{ xform_snapshot_is_current() }} and ({{ xform_snapshot_is_deleted(strategy) }}) is not true then 'open'
          else 'gone'
        end as xform_state,
        true as xform_is_present, 0::bigint as xform_position, {{ snapshot_get_time() }} as xform_seen
      from (select distinct {{ keys }} from xform_events) as source_data
      left join (select *, {{ unique_key_fields(strategy.unique_key) }}, true as xform_is_stored from {{ table }}) as snapshotted_data
        on {{ xform_snapshot_key_match(strategy.unique_key, xform_nullable_keys(table, xform_as_list(strategy.unique_key))) }}
      order by {{ keys }}, {{ xform_snapshot_is_current() }} desc, {{ end }} desc
    )
    union all
    select
      {{ columns | join(', ') }}, {{ keys }}, {{ updated_at }}, {{ updated_at }},
      {{ 'null' if is_clocked else strategy.scd_id }}::text, null, xform_sign > 0, xform_position, xform_seen
    from xform_events as snapshot_query
  ) as steps
{%- endmacro %}

{# Rows in the form that snapshot_merge_sql takes.  The steps are a table, indexed by number. #}
{% macro xform_capture_changes(strategy, captured, steps) -%}
  {%- set names = xform_snapshot_names() -%}
  {%- set keys = xform_snapshot_key_columns(strategy.unique_key) -%}
  {%- if not xform_snapshot_is_time(xform_snapshot_types(steps, [names.dbt_valid_from])[0]) -%}
    {%- do exceptions.raise_compiler_error('"capture" needs an updated_at that is a date or a timestamp') -%}
  {%- endif -%}
  {%- set time = xform_snapshot_types(steps, ['greatest({}, xform_seen)'.format(names.dbt_valid_from)])[0] -%}

  with recursive xform_walk (seed, step, version, state, verdict, start) as (
    select xform_step, xform_step, xform_step, xform_state, null, {{ names.dbt_valid_from }}::{{ time }}
    from {{ steps }}
    where xform_state is not null

    union all
    select
      seed,
      step + 1,
      case when xform_verdict <> 'vanished' then step + 1 else version end,
      case when xform_verdict = 'vanished' then 'gone' when xform_verdict is not null then 'open' else state end,
      xform_verdict,
      case when xform_verdict is null then start else {{ xform_snapshot_start(true, 'xform_seen') }} end::{{ time }}
    from xform_walk
    cross join lateral (
      select
        case
          when not source_data.xform_is_present then case
            when xform_walk.state = 'open' and {{ strategy.hard_deletes in ['invalidate', 'new_record'] }} then 'vanished' end
          when xform_walk.state = 'none' then 'new'
          when xform_walk.state = 'gone' then 'returned'
          when {{ strategy.row_changed }} then 'changed'
        end as xform_verdict,
        source_data.xform_seen,
        source_data.{{ names.dbt_updated_at }} as xform_updated_at,
        xform_walk.start as xform_old_start,
        null::{{ time }} as xform_last_end
      from {{ steps }} as source_data, {{ steps }} as snapshotted_data
      where source_data.xform_step = xform_walk.step + 1 and source_data.xform_state is null
        and snapshotted_data.xform_step = xform_walk.version
      offset 0
    ) as xform_next
  ),

  xform_versions as (
    select
      version as xform_version, verdict as xform_verdict, start as xform_start,
      lead(start) over (partition by seed order by step) as xform_end,
      {{ get_dbt_valid_to_current({'updated_at': 'start'}, {'dbt_valid_to': 'xform_no_end'}) }}
    from xform_walk
    where verdict is not null or step = seed
  )

  select
    case when xform_verdict is null then 'update' else 'insert' end as dbt_change_type,
    {{ (xform_capture_quoted_columns(captured) + keys) | join(', ') }},
    case when xform_verdict = 'vanished' then xform_start else {{ names.dbt_updated_at }} end as {{ names.dbt_updated_at }},
    xform_start as {{ names.dbt_valid_from }},
    coalesce(xform_end, xform_no_end) as {{ names.dbt_valid_to }},
    coalesce(
      case when xform_verdict is null or xform_verdict <> 'vanished' and xform_start = {{ names.dbt_updated_at }} then {{ names.dbt_scd_id }} end,
      {{ snapshot_hash_arguments(keys + ['xform_start']) }}) as {{ names.dbt_scd_id }}
    {%- if strategy.hard_deletes == 'new_record' %},
    case when xform_verdict = 'vanished' then 'True' else 'False' end as {{ names.dbt_is_deleted }}
    {%- endif %}
  from xform_versions
  join {{ steps }} on xform_step = xform_version
  where case
    when xform_verdict is null then xform_end is not null
    else xform_verdict <> 'vanished' or {{ strategy.hard_deletes == 'new_record' }}
  end
{%- endmacro %}
