"""spark-submit jobs/nightly.py ARGUMENTS, with the arguments of `facesig nightly`."""

import sys

from facesig_spark.cli import main

if __name__ == "__main__":
    main(["nightly", *sys.argv[1:]])
