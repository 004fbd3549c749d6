"""An HTML page and its parts: its text blocks, product tiles and links."""
