"""Comparing page signatures on the same pages, and reporting the result."""
