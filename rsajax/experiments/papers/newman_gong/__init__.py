"""Newman and Gong, "Modeling Common Ground in Color Reference Games". See docs/common_ground.md."""

from rsajax.experiments.papers.newman_gong._description import describe
from rsajax.experiments.papers.newman_gong._findings import measure
from rsajax.experiments.papers.newman_gong._plan import models

__all__ = ["describe", "measure", "models"]
