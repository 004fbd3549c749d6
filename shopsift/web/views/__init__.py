"""The Flask views. Each one answers with a page and, under `/api`, with JSON."""
