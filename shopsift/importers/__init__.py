"""Files that users bring, read as pages and offers, and loaded into a store."""
