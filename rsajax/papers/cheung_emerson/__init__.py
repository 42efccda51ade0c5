"""Cheung and Emerson (2024), "Colour Me Uncertain". docs/replication.md gives the method."""

from rsajax.papers.cheung_emerson.description import describe
from rsajax.papers.cheung_emerson.findings import basis, measure
from rsajax.papers.cheung_emerson.plan import PARTS, models
from rsajax.papers.cheung_emerson.search import candidates

__all__ = ["PARTS", "basis", "candidates", "describe", "measure", "models"]
