"""Linkage, pruning and tuning."""
