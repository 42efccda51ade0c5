"""Beam search and sampling, for any `Decoder`."""
