"""Papers that `rsajax reproduce --paper=NAME` runs: each is the module or package NAME here.

A paper gives four functions.

`models(*, quick: bool, also: Sequence[str], **settings) -> dict[str, Config]`
    What it trains, by name. `settings` are those of `SETTINGS` that the user gave, and
    `suited_to`, ready for `config.configure`; `quick` asks for the least that makes every table and
    figure. `also` names more presets to set beside the paper's, where its report has a place for
    them. The result identifies the experiment, so a workdir with other configs is refused.

`measure(job: Job, models: dict[str, Config], *, quick: bool) -> dict`
    Does whatever work the job's workdir still lacks, and returns as JSON all that the report
    needs. Every process of a job calls it, and the leader's result is kept.

`basis(job: Job, models: dict[str, Config]) -> list[Path]`
    The files that the findings rest on.

`describe(findings: dict) -> Report`
    The report, from the content of findings.json alone: what `measure` returned, with `paper` and
    `run` added (see `record.of_run`). `record.preface(findings)` words the latter.

It may also give these two.

`PARTS: tuple[str, ...]`
    What can be made alone. `models` then takes one of them as `only`.

`candidates(models: dict[str, Config]) -> Iterable[NetworkConfig]`
    The other networks that a search may put in the models' place.
"""

import importlib
from collections.abc import Mapping
from types import ModuleType
from typing import Any

PAPERS = ("cheung_emerson", "newman_gong")
SETTINGS = ("seeds", "listener_epochs", "speaker_epochs", "test", "glove")


def is_standard(manifest: Mapping[str, Any]) -> bool:
    """Whether a workdir's data is Colors in Context, as the papers had it."""
    return manifest["data"]["origin"] == {"source": "monroe"}


def load(name: str) -> ModuleType:
    return importlib.import_module(f"{__name__}.{name}")
