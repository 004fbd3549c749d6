"""The products in the answers of shop platforms' APIs, whether a crawl or a user fetched them."""
