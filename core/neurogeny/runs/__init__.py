"""Scenarios, the run store, the run loop, sweeps and the shared commands."""
