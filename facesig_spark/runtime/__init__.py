"""Getting Spark, Delta and the kernels ready to run."""
