"""Sending points to machines: even, replicated shards, and a model on each."""
