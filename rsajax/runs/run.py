"""A finished run, to talk to."""

from rsajax.errors import UserError
from rsajax.runs import shipped
from rsajax.runs.playing import Playing
from rsajax.runs.workdir import Workdir
from rsajax.storage import files
from rsajax.storage.files import PathLike


class Run(Playing):
    """One dyad of a finished run.

    Its methods take one round or a list of them. `colors` is a context, whose referents are written
    as in the run's corpus. One that is far from all that the run was trained on is refused, unless
    a method is given `extrapolate=True`.
    """


def load(workdir: PathLike | None = None, seed: int = 0, *, model: str | None = None) -> Run:
    """Opens one dyad of a finished run. `model` picks from a workdir that holds several.

    With no workdir, it is the run about everyday colors that comes with the package.
    """
    opened = Workdir.at(shipped.FOLDER if workdir is None else workdir)
    experiment = opened.manifest["experiment"]
    if only := experiment.get("config", {}).get("model"):
        if model not in (None, only):
            raise UserError(f"{opened.path} has no model {model!r}; it holds {only} alone.")
        model = None
    command, folder = experiment["command"], opened.model_folder(model)
    if not files.is_file(folder / "results.json"):
        folders = files.entries(opened.path / "models")
        if models := [each.name for each in folders if files.is_file(each / "results.json")]:
            raise UserError(f"{opened.path} holds several models; choose from {', '.join(models)}.")
        if command == "sweep" or files.is_file(opened.path / "findings.json"):
            raise UserError(f"{opened.path} holds no dyad to open; name a workdir of rsajax train.")
        raise UserError(f"{folder} has no finished model; run its {command} command to the end.")
    config = opened.config(model)
    opened.require_same_code(config.networks)
    if seed not in range(config.seeds):
        raise UserError(f"There is no seed {seed!r} in this run; give 0 to {config.seeds - 1}.")
    return Run(opened, model, config, int(seed))
