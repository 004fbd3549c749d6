"""The price statistics as formatted tables, charts and a web page."""
