"""The morning report, which sets one's own prices against the rivals', and its news."""
