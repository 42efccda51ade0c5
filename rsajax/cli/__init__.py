"""The commands: absl flags and process-wide JAX settings."""
