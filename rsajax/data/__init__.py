"""Corpora, tokens, batches and downloads, in NumPy."""
