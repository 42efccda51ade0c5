"""Cheung and Emerson (2024), "Colour Me Uncertain". docs/replication.md gives the method."""

from rsajax.papers.cheung_emerson.description import describe
from rsajax.papers.cheung_emerson.findings import basis, measure
from rsajax.papers.cheung_emerson.plan import models

__all__ = ["basis", "describe", "measure", "models"]
