"""The projects and data that test/benchmark.py times."""
