"""Results as people read them: in sentences, tables and web pages that stand alone."""
