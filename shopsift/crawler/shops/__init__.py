"""The `shops` spider, which crawls whole shops from their seed URLs alone.

`spider` connects the crawl to Scrapy, and `shop_scheduler` chooses the shops that are active. Each
of those has a `shop_crawl`, which takes the next URL from its `frontier` and gives the response to
`response_handler`. New links enter the frontier through `scope`, `frontier_policy` ranks and skips
them, and `verdicts` sums the crawl up.
"""
