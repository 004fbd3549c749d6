"""What a store's own names show about its words: their stems, their roles and their synonyms."""
