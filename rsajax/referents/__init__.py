"""What games are about: a file a kind of referent."""

from rsajax.referents.kind import Catalog, Features, Kind

__all__ = ["Catalog", "Features", "Kind"]
