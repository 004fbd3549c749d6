"""Files that users bring, read as pages."""
