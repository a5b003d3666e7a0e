"""Video files and portraits on Spark, and the catalogue's gallery of faces."""
