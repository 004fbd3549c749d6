"""Page signatures compared on the same pages, and the report of that comparison."""
