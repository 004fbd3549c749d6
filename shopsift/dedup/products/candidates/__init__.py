"""The pairs of offers that are worth scoring."""
