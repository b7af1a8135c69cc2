"""Thin adapters to the systems that users already run. Each needs its own extra."""
