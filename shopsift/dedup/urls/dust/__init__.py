"""Rules for DUST, different URLs with similar text, learned while a site is crawled."""
