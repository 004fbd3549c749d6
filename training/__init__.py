"""Retraining the shipped matching model. None of this is installed."""
