"""The same as `rsajax sweep`. Try --help."""

import sys

from rsajax.cli.main import main

if __name__ == "__main__":
    main(["sweep", *sys.argv[1:]])
