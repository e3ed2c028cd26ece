"""Scenarios, the run store, the run loop and sweeps."""
