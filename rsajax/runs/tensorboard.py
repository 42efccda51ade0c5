"""Each epoch's figures, where TensorBoard finds them."""

import tempfile
from pathlib import Path

from tensorboardX import SummaryWriter

from rsajax.runs.job import Epoch
from rsajax.storage import files


def log(epoch: Epoch) -> None:
    """An `on_epoch` for `rsajax.train`. Watch with `tensorboard --logdir=WORKDIR`.

    Each epoch has a file of its own, since a bucket cannot append, and a resumed run repeats none.
    """
    with tempfile.TemporaryDirectory() as scratch:
        with SummaryWriter(scratch) as writer:
            for name in ("train_loss", "dev_loss", "dev_accuracy"):
                if (value := getattr(epoch, name)) is not None:
                    writer.add_scalar(f"{epoch.network}/{name}", value, epoch.epoch)
        (events,) = Path(scratch).iterdir()
        path = epoch.folder / f"events.out.tfevents.{epoch.epoch:010d}"
        files.write_bytes(path, events.read_bytes())
