"""Results as people read them: in sentences, tables and self-contained web pages."""
