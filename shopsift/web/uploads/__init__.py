"""Files that were uploaded, from their preview to their import."""
