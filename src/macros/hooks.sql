{# Pre- and post-hooks, for materializations that are written as macros. #}

{% macro run_hooks(hooks, inside_transaction=true) %}
  {% for hook in hooks if hook.transaction == inside_transaction %}
    {% if loop.first and not inside_transaction %}
      {% do adapter.commit() %}
    {% endif %}
    {% set hook_sql = render(hook.sql) | trim %}
    {% if hook_sql %}
      {% call statement(auto_begin=inside_transaction) %}{{ hook_sql }}{% endcall %}
    {% endif %}
  {% endfor %}
{% endmacro %}

{% macro make_hook_config(sql, inside_transaction) %}
  {% do return(tojson({'sql': sql, 'transaction': inside_transaction})) %}
{% endmacro %}

{% macro before_begin(sql) %}
  {% do return(make_hook_config(sql, false)) %}
{% endmacro %}

{% macro in_transaction(sql) %}
  {% do return(make_hook_config(sql, true)) %}
{% endmacro %}

{% macro after_commit(sql) %}
  {% do return(make_hook_config(sql, false)) %}
{% endmacro %}
