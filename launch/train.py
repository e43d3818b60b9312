"""python launch/train.py --flagfile=launch/thesis/trntn_25_75.flags --train=FILE --test=FILE --out=DIR"""

import sys

from tensornli.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))
