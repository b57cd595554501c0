"""Benchmarks of bwca beside its peers. docs/benchmarks.md says how to run and add them."""
