"""The Spark engine. This is the only package that imports PySpark."""
