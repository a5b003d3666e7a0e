"""spark-submit jobs/ingest.py ARGUMENTS, with the arguments of `facesig ingest`."""

import sys

from facesig_spark.cli import main

if __name__ == "__main__":
    main(["ingest", *sys.argv[1:]])
