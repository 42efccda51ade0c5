"""Labeled tables, fits to responses, statistics, figures and reports."""
