"""Full-text search over products and pages, with duplicates folded."""
