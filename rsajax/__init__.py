"""Rational Speech Acts models of color reference games, on JAX and Flax."""
