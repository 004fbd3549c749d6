"""Extracts offers from structured markup, with a reader for each syntax and one vocabulary."""
