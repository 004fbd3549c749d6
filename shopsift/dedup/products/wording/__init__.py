"""What an offer's name says: its words, quantities, colours and codes."""
