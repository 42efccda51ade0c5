"""Agents who remember the earlier rounds of a game. See docs/common_ground.md."""
