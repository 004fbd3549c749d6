"""Crawler traps: finding the patterns of URLs that go on without end and give nothing new.

Filters, calendars, searches and session tokens can give a shop endless URLs. Heritrix rejects such
traps by fixed limits on a URL's hop path and repeated segments. Here those signs only make a link a
suspect, and its pattern is given up when its pages prove to have a low yield.

A page is *fruitful* if it gave or led to something new: an offer, or a product that no other
listing has shown. It is *barren* if it did not, and also looks like a page of its suspected trap.
Settings, stats and rule files use these two words.

Only what can multiply is given up unseen: combinations, and series in which each page names further
values. A *single value*, such as one colour of a filter or one search that an ordinary page links
to, is fetched once whatever the others gave.

- `url_signs` reads what a link suggests by itself, and `session_tokens` recognises a page under
  another token.
- `link_path` compares a link with the pages that led to it, and names the traps that it may be in.
- `priority` ranks the links, suspects last, and judges each fetched page fruitful or barren.
- `detector` counts those judgements for each trap. It gives a trap up after enough barren pages in
  a row, retries it now and then, and takes it back if a page of it is fruitful after all.
"""
