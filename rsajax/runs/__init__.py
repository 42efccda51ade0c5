"""Experiments, and the workdirs that hold them."""
