"""Each answers as a page and, under `/api`, as JSON."""
