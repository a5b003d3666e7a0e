"""spark-submit jobs/dedup.py ARGUMENTS, with the arguments of `facesig dedup`."""

import sys

from facesig_spark.cli import main

if __name__ == "__main__":
    main(["dedup", *sys.argv[1:]])
