"""The same as `rsajax reproduce`. Try --help."""

import sys

from rsajax.cli.main import main

if __name__ == "__main__":
    main(["reproduce", *sys.argv[1:]])
