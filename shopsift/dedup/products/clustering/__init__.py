"""Clustering, which turns links and scored pairs into products."""
