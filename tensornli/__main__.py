"""`python -m tensornli`."""

import sys

from tensornli.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
