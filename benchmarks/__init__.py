"""Benchmarks. They measure and report; no test depends on their figures."""
