"""The identity of offers within one shop, which is decided when they are stored."""
