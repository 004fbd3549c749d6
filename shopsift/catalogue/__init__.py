"""Reading results out of a store."""
