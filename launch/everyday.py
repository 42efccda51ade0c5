"""Trains the everyday model in WORKDIR (runs/everyday by default), and puts it in the package."""

import sys

import rsajax
from rsajax.runs import shipped

if __name__ == "__main__":
    rsajax.set_up_jax(seeds=1)
    shipped.pack(rsajax.train("everyday", workdir=next(iter(sys.argv[1:]), None)).workdir)
    print(f"The run is in {shipped.FOLDER}")
