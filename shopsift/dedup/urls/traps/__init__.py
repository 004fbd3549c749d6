"""Detection of crawler traps, and the order in which a site's URLs are fetched."""
