{# Each version of a key starts exactly where the one before it ended. #}
{% test versions_tile_time(model, key) %}
select *
from (
    select
        {{ key }},
        valid_from,
        lag(valid_to) over (partition by {{ key }} order by valid_from) as previous_end
    from {{ model }}
) versions
where valid_from <> previous_end
{% endtest %}
