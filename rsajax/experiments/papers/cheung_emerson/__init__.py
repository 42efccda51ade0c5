"""Cheung and Emerson (2024), "Colour Me Uncertain". docs/replication.md gives the method."""

from rsajax.experiments.papers.cheung_emerson._description import describe
from rsajax.experiments.papers.cheung_emerson._findings import measure
from rsajax.experiments.papers.cheung_emerson._plan import models

__all__ = ["describe", "measure", "models"]
