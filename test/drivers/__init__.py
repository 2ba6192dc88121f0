"""Drives xform and dbt alike, for the case runner, the benchmark and the comparison tool."""
