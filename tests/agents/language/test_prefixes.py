import numpy as np
import pytest

from rsajax.agents.language import prefixes


class Echo:
    """Predicts a number that spells all that it remembers of a row."""

    def __init__(self, count):
        self.rows, self.count = [[]], count  # a function, and so shared by copies

    def read(self, parents, tokens, last):
        known = len(self.rows[0])
        self.count(len(tokens), tokens[:, known:].size)
        self.rows = [
            self.rows[p] + t[known:] for p, t in zip(parents, tokens.tolist(), strict=True)
        ]
        places = range(tokens.shape[1] + 1 - last, tokens.shape[1] + 1)
        return [[tuple(row[:place]) for place in places] for row in self.rows]


@pytest.mark.parametrize("batch_size", [1, 3, 64])
def test_every_prediction_comes_from_its_own_prefix_which_is_read_once(batch_size):
    random, sizes, found, expected, readings = np.random.default_rng(0), [], [], [], []
    for _ in range(60):
        tokens = [7] * 12 + random.integers(3, size=random.integers(6)).tolist()
        given, seen = int(random.integers(1, len(tokens) + 1)), []
        readings.append(prefixes.Reading(tokens, given, lambda *got, seen=seen: seen.append(got)))
        found.append(seen)
        expected.append([(n, tuple(tokens[:n])) for n in range(given, len(tokens) + 1)])
    prefixes.read(Echo(lambda *size: sizes.append(size)), readings, batch_size)
    assert found == expected
    distinct = {tuple(r.tokens[: n + 1]) for r in readings for n in range(len(r.tokens))}
    assert sum(tokens for _, tokens in sizes) == len(distinct)
    assert max(rows for rows, _ in sizes) <= batch_size
