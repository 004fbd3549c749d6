"""Scoring, which gives each candidate pair the log-odds of being one product."""
