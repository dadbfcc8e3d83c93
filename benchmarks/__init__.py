"""Benchmarks. `python -m benchmarks.NAME` prints a Markdown table."""
