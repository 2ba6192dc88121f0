{# Functions for the cases that pass one to Python's methods and modules. #}
{% macro initial_of(text) %}{{ text[0] }}{% endmacro %}
{% macro glued(a, b) %}{{ a }}{{ b }}{% endmacro %}
{% macro shouted(match) %}{{ match.group().upper() }}{% endmacro %}
