"""What runs inside one Spark task: Arrow in, Arrow out, and no pyspark."""
