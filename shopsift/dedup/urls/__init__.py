"""Deciding from its URL whether a page needs to be fetched.

- `canonical` and `tracking_params` turn a URL into its canonical key. Throughout this package,
  `key` means such a key.
- `seen_filter` tells whether a key has been seen, and `deny` whether it should never be fetched.
- `dust` learns which different keys give the same page, and `traps` which patterns of keys give
  nothing new. Both read keys through `patterns`, and links and pages through `summaries`.
- `link_checks` gives each link that those two would skip a night on which it is fetched anyway.
- `policy` puts those three behind the one class that a crawler uses.
"""
