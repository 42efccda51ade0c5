"""The same as `rsajax play`. Try --help."""

import sys

from rsajax.cli.main import main

if __name__ == "__main__":
    main(["play", *sys.argv[1:]])
