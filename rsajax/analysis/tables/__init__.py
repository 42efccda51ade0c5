"""RSA with names: plain probabilities in, checked, and labeled DataFrames and heat maps out."""

from rsajax.analysis.free import Free
from rsajax.analysis.tables.game import Game
from rsajax.analysis.tables.pictures import heatmap
from rsajax.analysis.tables.utility import Expected, Informative

__all__ = ["Expected", "Free", "Game", "Informative", "heatmap"]
