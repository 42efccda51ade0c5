import numpy as np

from rsajax.agents.pool import Pool
from rsajax.agents.utterances import Utterances


def test_each_table_can_be_read_back_from_the_union():
    tables = [
        Utterances.of_lists([["b", "a", "b"], [], ["c"]]),
        Utterances.of_lists([["d"], [], ["a", "c"]]),
    ]
    pool = Pool.of(tables)
    assert pool.union.tolist() == [["b", "a", "d"], [None] * 3, ["a", "c", None]]
    for table, places in zip(tables, pool.places, strict=True):
        rows = zip(pool.union.tolist(), places, strict=True)
        assert [[[*row, None][i] for i in where] for row, where in rows] == table.tolist()


def test_pooled_l2_is_the_dyads_own(demo_run, demo):
    dyad, rounds = demo_run.dyad, demo.dev
    heard = dyad.literal(Utterances.of(rounds.utterances), rounds)
    beams = dyad.speaker.alternatives(rounds, beam_size=dyad.config.beam_size)
    tables = [beams[:, :, :2], beams]
    pool = Pool.of([table.without_repeats(rounds.utterances) for table in tables])
    pooled = pool.pragmatic(dyad, rounds, heard, alpha=dyad.config.alpha)
    for table, l2 in zip(tables, pooled, strict=True):
        np.testing.assert_allclose(l2, dyad.pragmatic(rounds, heard, table), atol=1e-4)
