"""Blocking, which proposes the pairs of offers that are worth scoring."""
