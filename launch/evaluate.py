"""The same as `rsajax evaluate`. Try --help."""

import sys

from rsajax.cli.main import main

if __name__ == "__main__":
    main(["evaluate", *sys.argv[1:]])
