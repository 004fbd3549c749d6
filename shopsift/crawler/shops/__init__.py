"""The `shops` spider, which crawls whole shops from their addresses alone."""
