"""A store read as tables of offers, products, prices and pages."""
