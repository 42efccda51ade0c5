"""Runs: a workdir and its format, what trains and scores one, and the `Run` to talk to."""
