"""Trains what a paper trained, and writes a report of what replicates.

  rsajax reproduce
  rsajax reproduce --quick
  rsajax reproduce --data=grids --only=table1 --seeds=7
  rsajax reproduce --findings=runs/cheung_emerson/findings.json

The same command again resumes a run that was stopped.
"""

import functools
import shlex
from collections.abc import Mapping, Sequence
from typing import Any

lazy from etils import epath

from rsajax import config, papers
from rsajax.cli import options, runtime
from rsajax.config import Setting
from rsajax.errors import UserError
lazy from rsajax.analysis import report
lazy from rsajax.papers import record
lazy from rsajax.runs import job, provenance, suitability
lazy from rsajax.storage import files
lazy from rsajax.training import checkpoints, devices

FLAGS = {
    "paper": Setting(str, "Which; cheung_emerson by default.", papers.PAPERS),
    "quick": Setting(bool, "Make every table and figure from brief training, on the demo data."),
    "only": Setting(str, "Make this alone, with its verdicts and no search.", ("table1",)),
    "models": Setting(list, "More presets, such as your own, to set beside the paper's."),
    "workdir": options.WORKDIR,
    "findings": Setting(str, "Train nothing: write the report of this findings.json, beside it."),
}
_SETTINGS = {name: config.SETTINGS[name] for name in papers.SETTINGS}


def main(arguments: Sequence[str]) -> None:
    given = options.parse(arguments, __doc__, _groups)

    if "findings" in given:
        if len(given) > 1:
            raise UserError("--findings reports on a finished run; give it no other flag.")
        _write_report(files.absolute(given["findings"]))
    elif findings := _measure(given):
        _write_report(findings)


def _groups() -> options.Groups:
    return {
        "The experiment": FLAGS,
        "The data": options.data(),
        "Settings (the paper's models set their defaults)": _SETTINGS,
        "The machine": runtime.FLAGS,
    }


def _measure(given: dict[str, Any]) -> epath.Path | None:
    """Finishes the experiment. The leader returns the path of its findings."""
    name, quick = given.get("paper", papers.PAPERS[0]), given.get("quick", False)
    paper, command, also = papers.load(name), _command(given), given.get("models", [])
    settings = {key: value for key, value in given.items() if key in _SETTINGS}
    part = {"only": given["only"]} if "only" in given else {}
    if part and part["only"] not in getattr(paper, "PARTS", ()):
        raise UserError("This paper's report is made whole; leave out --only.")
    planned = functools.partial(paper.models, quick=quick, also=also, **part, **settings)
    models = planned()
    seeds = max(model.seeds for model in models.values())
    runtime.configure(given, members=seeds)

    data = given.get("data", "demo" if quick else job.USUAL_CORPUS)
    corpus = job.open_corpus(given.get("workdir"), data, **options.of_data(given))
    models = planned(suited_to=suitability.profile(corpus))
    networks = [network for model in models.values() for network in model.networks]
    networks += paper.candidates(models) if hasattr(paper, "candidates") else ()
    changes = ({"quick": True} if quick else {}) | part | settings
    changes |= {model: models[model].fingerprint for model in also}
    path = given.get("workdir") or job.default_workdir(name, corpus, changes, networks)
    experiment = {"command": "reproduce", "paper": name, "quick": quick, "seeds": seeds}
    experiment["models"] = {key: model.to_json() for key, model in models.items()}
    for network in networks:
        suitability.check_memory(network, corpus)
    with job.start(path, corpus, experiment, networks) as started:
        workdir, findings = started.workdir, started.workdir.path / "findings.json"
        is_finished = provenance.is_current(workdir, findings, paper.basis(started, models))
        checkpoints.await_other_processes()
        if not is_finished:
            with record.sitting(started):
                measured = paper.measure(started, models, quick=quick)
            if devices.is_leader():
                provenance.renew(workdir, findings, paper.basis(started, models))
                run = record.of_run(started, command=command, quick=quick)
                files.write_json(findings, {"paper": name, "run": run, **measured})
        return findings if devices.is_leader() else None


def _command(given: Mapping[str, Any]) -> str:
    """The command with the flags that bear on its results."""

    def flag(name: str, value: Any) -> str:
        if isinstance(value, bool):
            return f"--{name}" if value else f"--no{name}"
        return f"--{name}={','.join(value) if isinstance(value, list) else value}"

    names = (name for name in given if name != "workdir" and name not in runtime.FLAGS)
    return shlex.join(["rsajax", "reproduce", *(flag(name, given[name]) for name in names)])


def _write_report(path: epath.Path) -> None:
    remedy = "give the findings.json of a finished run, or delete it and repeat that run's command"
    findings = files.read_json(path, remedy=remedy)
    if not isinstance(findings, dict) or findings.get("paper") not in papers.PAPERS:
        raise UserError(f"{path} holds no findings; {remedy}.")

    contents = report.render(papers.load(findings["paper"]).describe(findings))
    # Outside a workdir, only an earlier report may be replaced.
    if not (files.is_file(path.parent / "experiment.json") or report.is_in(path.parent)):
        for name in (name for name in contents if files.is_file(path.parent / name)):
            raise UserError(
                f"{path.parent / name} would be lost; move {path.name} to a new folder."
            )
    for name, content in contents.items():
        files.write_bytes(path.parent / name, content)
    print(f"The report is {path.parent / 'report.html'}, beside report.md, tables/ and figures/.")
