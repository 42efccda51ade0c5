"""The same as `rsajax train`. Try --help."""

import sys

from rsajax.cli.main import main

if __name__ == "__main__":
    main(["train", *sys.argv[1:]])
