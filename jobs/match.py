"""spark-submit jobs/match.py ARGUMENTS, with the arguments of `facesig match`."""

import sys

from facesig_spark.cli import main

if __name__ == "__main__":
    main(["match", *sys.argv[1:]])
