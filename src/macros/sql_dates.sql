{# Portable SQL for dates and times. #}

{% macro current_timestamp() %}
  {% do return(adapter.dispatch('current_timestamp', 'dbt')()) %}
{% endmacro %}

{% macro postgres__current_timestamp() -%}
  now()
{%- endmacro %}

{% macro current_timestamp_backcompat() %}
  {% do return(adapter.dispatch('current_timestamp_backcompat', 'dbt')()) %}
{% endmacro %}

{% macro postgres__current_timestamp_backcompat() %}
  current_timestamp::{{ type_timestamp() }}
{% endmacro %}

{% macro current_timestamp_in_utc_backcompat() %}
  {% do return(adapter.dispatch('current_timestamp_in_utc_backcompat', 'dbt')()) %}
{% endmacro %}

{% macro postgres__current_timestamp_in_utc_backcompat() %}
  (current_timestamp at time zone 'utc')::{{ type_timestamp() }}
{% endmacro %}

{% macro date(year, month, day) %}
  {% do return(adapter.dispatch('date', 'dbt')(year, month, day)) %}
{% endmacro %}

{% macro default__date(year, month, day) -%}
  to_date('{{ modules.datetime.date(year, month, day) }}', 'YYYY-MM-DD')
{%- endmacro %}

{% macro date_trunc(datepart, date) %}
  {% do return(adapter.dispatch('date_trunc', 'dbt')(datepart, date)) %}
{% endmacro %}

{% macro default__date_trunc(datepart, date) -%}
  date_trunc('{{ datepart }}', {{ date }})
{%- endmacro %}

{% macro dateadd(datepart, interval, from_date_or_timestamp) %}
  {% do return(adapter.dispatch('dateadd', 'dbt')(datepart, interval, from_date_or_timestamp)) %}
{% endmacro %}

{% macro postgres__dateadd(datepart, interval, from_date_or_timestamp) %}
  {%- set unit = '3 month' if datepart == 'quarter' else '1 ' ~ datepart %}
  {{ from_date_or_timestamp }} + ((interval '{{ unit }}') * ({{ interval }}))
{% endmacro %}

{% macro datediff(first_date, second_date, datepart) %}
  {% do return(adapter.dispatch('datediff', 'dbt')(first_date, second_date, datepart)) %}
{% endmacro %}

{#
  The boundaries of that unit between two times: those of the next larger unit, scaled, plus the
  difference in this one. Weeks begin on Sunday, and are counted backwards exactly as dbt counts them.
#}
{% macro postgres__datediff(first_date, second_date, datepart) %}
  {%- set larger_unit, factor, type = {
    'year': (none, 0, 'date'),
    'quarter': ('year', 4, 'date'),
    'month': ('year', 12, 'date'),
    'hour': ('day', 24, 'timestamp'),
    'minute': ('hour', 60, 'timestamp'),
    'second': ('minute', 60, 'timestamp'),
    'millisecond': ('minute', 60000, 'timestamp'),
    'microsecond': ('minute', 60000000, 'timestamp'),
  }.get(datepart, (none, 0, none)) %}
  {%- if datepart == 'day' %}
    (({{ second_date }})::date - ({{ first_date }})::date)
  {%- elif datepart == 'week' %}
    ({{ datediff(first_date, second_date, 'day') }} / 7
      + (date_part('dow', ({{ first_date }})::timestamp) > date_part('dow', ({{ second_date }})::timestamp))::integer
      - ({{ first_date }} > {{ second_date }})::integer)
  {%- elif type %}
    ({{ datediff(first_date, second_date, larger_unit) ~ ' * ' ~ factor ~ ' +' if larger_unit }}
      floor(date_part('{{ datepart }}', ({{ second_date }})::{{ type }}))
      - floor(date_part('{{ datepart }}', ({{ first_date }})::{{ type }})))
  {%- else %}
    {%- do exceptions.raise_compiler_error('datediff() has no datepart "' ~ datepart ~ '"') %}
  {%- endif %}
{% endmacro %}

{% macro last_day(date, datepart) %}
  {% do return(adapter.dispatch('last_day', 'dbt')(date, datepart)) %}
{% endmacro %}

{% macro default__last_day(date, datepart) %}
  {% do return(dbt.default_last_day(date, datepart)) %}
{% endmacro %}

{% macro postgres__last_day(date, datepart) %}
  {% do return(dbt.default_last_day(date, datepart)) %}
{% endmacro %}

{% macro default_last_day(date, datepart) -%}
  {% set next_period = dbt.dateadd(datepart, '1', dbt.date_trunc(datepart, date)) -%}
  cast({{ dbt.dateadd('day', '-1', next_period) }} as date)
{%- endmacro %}

{% macro get_intervals_between(start_date, end_date, datepart) %}
  {% do return(adapter.dispatch('get_intervals_between', 'dbt')(start_date, end_date, datepart)) %}
{% endmacro %}

{% macro default__get_intervals_between(start_date, end_date, datepart) %}
  {% set counted = dbt.run_query('select ' ~ dbt.datediff(start_date, end_date, datepart)) %}
  {% do return(counted[0][0] if execute else 1) %}
{% endmacro %}

{% macro date_spine(datepart, start_date, end_date) %}
  {% do return(adapter.dispatch('date_spine', 'dbt')(datepart, start_date, end_date)) %}
{% endmacro %}

{% macro default__date_spine(datepart, start_date, end_date) %}
  select *
  from (
    select ({{ dbt.dateadd(datepart, 'generated_number - 1', start_date) }}) as date_{{ datepart }}
    from ({{ dbt.generate_series(dbt.get_intervals_between(start_date, end_date, datepart)) }}) as steps
  ) as periods
  where date_{{ datepart }} <= {{ end_date }}
{% endmacro %}
