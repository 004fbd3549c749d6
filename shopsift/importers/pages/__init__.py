"""Readers of files that hold web pages, or the markup that was taken from them."""
