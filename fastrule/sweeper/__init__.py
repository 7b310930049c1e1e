"""Sweeps: spec → plan → batches → workers → store. It knows the Experiment protocol and no model."""
