"""The one way from a page to stored offers, which crawls, imports and comparisons share."""
