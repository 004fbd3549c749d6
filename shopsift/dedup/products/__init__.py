"""Product matching: deciding which offers, in one shop or several, are the same product."""
