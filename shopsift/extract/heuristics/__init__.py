"""Extracts fields from the page as a visitor sees it, for pages whose markup lacks them."""
