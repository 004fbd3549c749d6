"""Three made-up shops, served on loopback."""
