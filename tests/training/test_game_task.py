import dataclasses

import numpy as np
from etils import epath

from rsajax import metrics
from rsajax.agents.neural.partner import Partner
from rsajax.data.tokens import Vocabulary
from rsajax.referents import colors
from rsajax.training import game_task, loop


def with_conventions(rounds):
    """Each game has its own three colors, and calls them by the same three words as the others."""
    random = np.random.default_rng(len(rounds))
    palettes = random.random((len(rounds) // 50, 3, 3), np.float32).repeat(50, axis=0)
    order = random.permuted(np.tile(np.arange(3), (len(rounds), 1)), axis=1)
    catalog, referents = colors.catalog(np.take_along_axis(palettes, order[..., None], axis=1))
    return dataclasses.replace(
        rounds,
        utterances=np.array(["wug", "dax", "blick"], object)[order[:, 0]],
        referents=referents,
        catalog=catalog,
    )


def test_it_learns_conventions_that_only_the_game_itself_reveals(demo, tmp_path):
    train, dev = with_conventions(demo.train), with_conventions(demo.dev)

    def chance(rounds):
        return np.full(rounds.present.shape, np.log(1 / 3), np.float32)

    partner = Partner(Vocabulary.build(train.utterances))
    task = game_task.GameTask(*(partner.seated(each, chance(each))[0] for each in (train, dev)))
    loop.fit(task, {epath.Path(tmp_path): (game_task.TRAINING, 0)}, title="")
    partner = dataclasses.replace(partner, params=loop.load(epath.Path(tmp_path)).params)
    assert metrics.accuracy(partner.hear(dev, chance(dev))) > 0.9
    mixed = dataclasses.replace(dev, game=np.random.default_rng(0).permutation(dev.game))
    assert metrics.accuracy(partner.hear(mixed, chance(dev))) < 0.6
