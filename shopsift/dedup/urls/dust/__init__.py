"""URL rules: learning which different URLs of a shop give the same page (DUST).

The method and its words follow DustBuster (Bar-Yossef, Keidar and Schonfeld, "Do not crawl in the
DUST: different URLs with similar text", 2007), which mines rules from a list of URLs and then
validates them by sampling. Here, rules are also learned during a crawl from pages that proved to be
duplicates, a rule holds only in a context, and the sampling never ends.

Say that `/kann` and `/kann?from=7` have been fetched, and are the same page:

- `edits` lists the changes to a URL that would explain the pair, such as "drop `from`".
- `rule` gives an edit its context and its evidence. Each such pair adds to a rule's *support*. What
  the rules leave of a URL is its *normal form*.
- `learner` puts a rule in use once it has enough support and no fetched pages refute it, and
  withdraws it at the first counter-example.
- `representatives` indexes the fetched pages by normal form. `/tass?from=9` is skipped only if a
  page with its normal form, its *representative*, has been fetched. No URL is ever made up.
- `validation` picks some of those links to be fetched all the same, to check the rule.
- `candidate_rules` is separate: it suggests rules from a list of URLs, without any pages.
"""
