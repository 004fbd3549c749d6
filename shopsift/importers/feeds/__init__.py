"""Finds the products in XML and JSON documents, and makes rows of them."""
