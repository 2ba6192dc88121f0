{% set channels = {'till': ref('stg_till_sale_lines'), 'web': ref('int_web_sale_lines')} %}

{% for channel, lines in channels.items() %}
select '{{ channel }}' as channel, *, quantity * price - discount as amount
from {{ lines }}
{{ 'union all' if not loop.last }}
{% endfor %}
