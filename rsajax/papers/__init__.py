"""Papers that `rsajax reproduce --paper=NAME` runs: each is the module or package NAME here.

A paper gives three functions.

`models(*, quick: bool, **settings) -> dict[str, Config]`
    What it trains, by name. `settings` are those of `SETTINGS` that the user gave, ready for
    `config.configure`; `quick` asks for the least that makes every table and figure. The result
    identifies the experiment, so a workdir with other configs is refused.

`measure(job: Job, models: dict[str, Config], *, quick: bool) -> dict`
    Does whatever work the job's workdir still lacks, and returns as JSON all that the report
    needs. Every process of a job calls it, and the leader's result is kept.

`describe(findings: dict) -> Report`
    The report, from the content of findings.json alone: what `measure` returned, with `paper` and
    `run` added (see `record.of_run`). `record.preface(findings)` words the latter.
"""

import importlib
from types import ModuleType

PAPERS = ("cheung_emerson", "newman_gong")
SETTINGS = ("seeds", "listener_epochs", "speaker_epochs", "test", "glove")


def load(name: str) -> ModuleType:
    return importlib.import_module(f"{__name__}.{name}")
