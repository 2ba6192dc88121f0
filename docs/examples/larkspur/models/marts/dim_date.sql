select
    day::date as calendar_date,
    to_char(day, 'YYYY-"Q"Q') as quarter,
    date_trunc('week', day)::date as week_start,
    extract(isodow from day) >= 6 as is_weekend
from generate_series(
    timestamp '{{ var("first_day") }}', timestamp '{{ var("last_day") }}', interval '1 day'
) day
