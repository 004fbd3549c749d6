"""Array and sparse-matrix operations that the matching algorithms share."""
