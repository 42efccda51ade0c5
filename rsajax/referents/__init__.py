"""What games are about: a file a kind of referent."""

from rsajax.referents.kind import Catalog, Features, Kind
from rsajax.referents.registered import create, describe, restore

__all__ = ["Catalog", "Features", "Kind", "create", "describe", "restore"]
