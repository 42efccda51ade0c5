"""Networks composed with the math: decoding, alternatives and pragmatic listeners."""
