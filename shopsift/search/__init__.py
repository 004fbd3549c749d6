"""Full-text search over products and pages, with duplicate results collapsed."""
