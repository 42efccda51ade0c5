"""Joint training: a stage on top of each speaker and the first listener of the same seed."""

from rsajax.config import Config
from rsajax.data.rounds import labeled, natural
from rsajax.errors import UserError
from rsajax.runs import loading, stages
from rsajax.runs.job import Job
from rsajax.training import checkpoints, devices, joint_task, loop


def check(config: Config) -> None:
    if config.joint and config.listeners[0].encoder != "lstm":
        raise UserError(
            "Joint training needs a listener that reads the speaker's own tokens; "
            "give --listener_encoder=lstm, or leave out --joint."
        )


def train(job: Job, config: Config) -> None:
    workdir, (first, *_) = job.workdir, config.listeners
    seeds = devices.own_share(range(config.seeds * config.copies))
    folders = {workdir.stage_folder(loading.JOINT, seed): seed for seed in seeds}
    bases = {
        folder: [workdir.network_folder(each, seed) / "weights" for each in (first, config.speaker)]
        for folder, seed in folders.items()
    }
    for folder in stages.untrained(job, bases):
        seed = folders[folder]
        task = joint_task.JointTask.of(
            loading.speaker(workdir, config.speaker, [seed]),
            loading.listener(workdir, first, [seed]),
            labeled(stages.portion(natural(job.corpus.train), first.share), first.labels),
            job.corpus.dev,
        )
        training = joint_task.TRAINING.replace(dropout=first.dropout)
        loop.fit(task, {folder: (training, seed)}, title="Joint training")
    checkpoints.await_other_processes()
