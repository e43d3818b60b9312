"""python launch/reproduce.py --experiment=compquant --seeds=20 --out=DIR"""

import sys

from tensornli.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["reproduce", *sys.argv[1:]]))
