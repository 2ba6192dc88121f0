Text between macros is not parsed: {{ 1 + }} {% nonsense %}
{# {% macro commented_out() %} #}
{% raw %}{% macro in_raw() %}{% endraw %}

{% macro identity(value) %}{{ return(value) }}{% endmacro %}
{% macro spaced() %}  text  {% endmacro %}
{%- macro trimmed() -%}  text  {%- endmacro -%}
{% macro describe(a, b=2, c=b) %}{{ a }}/{{ b }}/{{ c }}{% endmacro %}
{% macro rest(first) %}{{ first }} {{ varargs }} {{ kwargs }}{% endmacro %}
{% macro typed(names: List[str], options: Dict[str, int] = {}) %}{{ names }}{{ options }}{% endmacro %}
{% macro fresh(items=[]) %}{% do items.append(1) %}{{ items }}{% endmacro %}
{% macro push(items) %}{% do items.append('pushed') %}{% endmacro %}
{% macro wrap(tag='b') %}<{{ tag }}>{{ caller() }}</{{ tag }}>{% endmacro %}
{% macro each(items) %}{% for item in items %}{{ caller(item, n=loop.index) }}{% endfor %}{% endmacro %}
{% macro maybe() %}{{ caller() if caller else 'no caller' }}{% endmacro %}
{% macro factorial(n) %}{{ return(1 if n <= 1 else n * factorial(n - 1)) }}{% endmacro %}
{% macro endless(n) %}{{ endless(n + 1) }}{% endmacro %}
{% macro reads_outer() %}{{ outer is defined }}{% endmacro %}
{% macro closer_in_string() %}{{ '{% endmacro %}' }}{{ "}}" }}{% endmacro %}
{% macro unknown_filter() %}{{ 1 | nonesuch }}{% endmacro %}

{% macro return_from_loop() %}
    dropped {% for i in range(5) %}{% if i == 3 %}{% do return(i) %}{% endif %}{% endfor %}
{% endmacro %}
{% macro return_from_set() %}{% set x %}{{ return('set') }}{% endset %}after{% endmacro %}
{% macro return_from_filter() %}{% filter upper %}{{ return('low') }}{% endfilter %}{% endmacro %}
{% macro return_from_caller() %}[{% call wrap() %}{{ return('inner') }}{% endcall %}]{% endmacro %}
{% macro return_mid_expression(log) %}{{ return(1).x[log.append(1)] + log.append(2) | int }}{% endmacro %}
{% macro return_from_argument() %}{{ nothing_is(1) if false else identity(return('first')) }}{% endmacro %}
{% macro return_from_condition() %}{% for i in [1, 2] if return(i) %}body{% else %}none{% endfor %}{% endmacro %}
{% macro return_from_default(x=return('default')) %}body{% endmacro %}
{% macro return_loop() %}{% for i in [1, 2, 3] if i > 1 %}{{ return(loop) }}{% endfor %}{% endmacro %}

{% macro fails_inside(value) %}
    {{ value.missing.deeper }}
{% endmacro %}
{% macro fails_below() %}
    {{ fails_inside({}) }}
{% endmacro %}
