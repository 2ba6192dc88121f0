{#
  The incremental strategies.  Strategy "x+y" is the macro get_incremental_x_y_sql, which is given
  a dict of target_relation, temp_relation, unique_key, dest_columns and incremental_predicates.
#}

{% macro get_incremental_default_sql(arg_dict) %}
  {{ return(adapter.dispatch('get_incremental_default_sql', 'dbt')(arg_dict)) }}
{% endmacro %}

{% macro default__get_incremental_default_sql(arg_dict) %}
  {{ return(get_incremental_append_sql(arg_dict)) }}
{% endmacro %}

{% macro postgres__get_incremental_default_sql(arg_dict) %}
  {% set strategy = get_incremental_delete_insert_sql if arg_dict.unique_key else get_incremental_append_sql %}
  {{ return(strategy(arg_dict)) }}
{% endmacro %}


{% macro get_incremental_append_sql(arg_dict) %}
  {{ return(adapter.dispatch('get_incremental_append_sql', 'dbt')(arg_dict)) }}
{% endmacro %}

{% macro default__get_incremental_append_sql(arg_dict) %}
  {{ return(get_insert_into_sql(arg_dict.target_relation, arg_dict.temp_relation, arg_dict.dest_columns)) }}
{% endmacro %}


{% macro get_incremental_delete_insert_sql(arg_dict) %}
  {{ return(adapter.dispatch('get_incremental_delete_insert_sql', 'dbt')(arg_dict)) }}
{% endmacro %}

{% macro default__get_incremental_delete_insert_sql(arg_dict) %}
  {{ return(get_delete_insert_merge_sql(arg_dict.target_relation, arg_dict.temp_relation,
      arg_dict.unique_key, arg_dict.dest_columns, arg_dict.get('incremental_predicates'))) }}
{% endmacro %}


{% macro get_incremental_merge_sql(arg_dict) %}
  {{ return(adapter.dispatch('get_incremental_merge_sql', 'dbt')(arg_dict)) }}
{% endmacro %}

{% macro default__get_incremental_merge_sql(arg_dict) %}
  {{ return(get_merge_sql(arg_dict.target_relation, arg_dict.temp_relation,
      arg_dict.unique_key, arg_dict.dest_columns, arg_dict.get('incremental_predicates'))) }}
{% endmacro %}


{# The expressions whose values name a row's partition, from partition_by in any warehouse's form. #}
{% macro xform_partition_keys(partition_by, columns) %}
  {% if partition_by is not mapping %}
    {{ return(xform_key_parts(partition_by)) }}
  {% elif not partition_by.field %}
    {% do exceptions.raise_compiler_error('partition_by needs a "field"') %}
  {% endif %}

  {% set field = partition_by.field %}
  {% set stored_type = columns | selectattr('name', 'eq', field) | map(attribute='dtype') | first | default('date') %}
  {% set data_type = partition_by.get('data_type', stored_type) | lower %}
  {% set granularity = partition_by.get('granularity', 'day') | lower %}
  {% if granularity not in ['hour', 'day', 'week', 'month', 'quarter', 'year'] %}
    {% do exceptions.raise_compiler_error('the granularity of partition_by must be hour, day, week, '
        ~ 'month, quarter or year, not "' ~ granularity ~ '"') %}
  {% elif partition_by.range %}
    {{ return(['floor(({} - ({})) / {}::numeric)'.format(field, partition_by.range.start, partition_by.range.interval)]) }}
  {% elif data_type == 'date' and granularity == 'day' %}
    {{ return([field if stored_type == 'date' else 'cast(' ~ field ~ ' as date)']) }}
  {% elif data_type.startswith(('date', 'timestamp')) %}
    {{ return(["date_trunc('{}', {})".format(granularity, field)]) }}
  {% endif %}
  {{ return([field]) }}
{% endmacro %}

{#
  A condition under which a stored row is overwritten: it is in a partition that has new rows, or
  that the config "partitions" lists.  For native partitions xform has worked out the first part.
#}
{% macro xform_row_is_overwritten(arg_dict) %}
  {% set keys = xform_partition_keys(config.get('partition_by'), arg_dict.dest_columns) %}
  {% set listed = xform_as_list(config.get('partitions')) %}
  {% set touched = arg_dict.get('xform_partitions') or xform_key_is_in(arg_dict.temp_relation, keys) %}
  {% if listed %}
    {% set touched = '({}) in ({}) or {}'.format(keys | join(', '), listed | join(', '), touched) %}
  {% endif %}
  {{ return(xform_all_of([touched] + xform_as_list(arg_dict.get('incremental_predicates')))) }}
{% endmacro %}

{% macro get_incremental_insert_overwrite_sql(arg_dict) %}
  {{ return(adapter.dispatch('get_incremental_insert_overwrite_sql', 'dbt')(arg_dict)) }}
{% endmacro %}

{% macro default__get_incremental_insert_overwrite_sql(arg_dict) %}
  {{ return(get_insert_overwrite_merge_sql(arg_dict.target_relation, arg_dict.temp_relation,
      arg_dict.dest_columns, [xform_row_is_overwritten(arg_dict)])) }}
{% endmacro %}


{# A condition under which a row belongs to the period of the batch being built. #}
{% macro xform_row_is_in_batch(arg_dict=none) -%}
  {%- if not model.batch -%}
    {%- do exceptions.raise_compiler_error('the microbatch strategy was called outside a batch') -%}
  {%- endif -%}
  ({{ config.get('event_time') }}) >= '{{ model.batch.event_time_start }}'
  and ({{ config.get('event_time') }}) < '{{ model.batch.event_time_end }}'
{%- endmacro %}

{# Deletes rows of other periods whose key is in the batch.  A key that holds the time cannot move. #}
{% macro xform_delete_moved_rows_sql(arg_dict) -%}
  {%- set keys = xform_key_parts(arg_dict.unique_key) -%}
  {%- if keys and config.get('event_time') not in keys -%}
    delete from {{ arg_dict.target_relation }} as DBT_INTERNAL_DEST
    where {{ xform_all_of([xform_key_is_in(arg_dict.temp_relation, keys), '(' ~ xform_row_is_in_batch() ~ ') is not true']
        + xform_as_list(arg_dict.get('incremental_predicates'))) }};
  {%- endif -%}
{%- endmacro %}

{% macro get_incremental_microbatch_sql(arg_dict) %}
  {{ return(adapter.dispatch('get_incremental_microbatch_sql', 'dbt')(arg_dict)) }}
{% endmacro %}

{% macro default__get_incremental_microbatch_sql(arg_dict) -%}
  delete from {{ arg_dict.target_relation }} as DBT_INTERNAL_DEST
  where {{ xform_row_is_in_batch() }};
  {{ xform_delete_moved_rows_sql(arg_dict) }}
  {{ get_insert_into_sql(arg_dict.target_relation, arg_dict.temp_relation, arg_dict.dest_columns) }}
{%- endmacro %}
