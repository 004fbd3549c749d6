"""The Scrapy add-on, which works inside other people's spiders.

`addon` installs the components. `dupefilter` drops requests that were seen before. `middlewares`
reads each page, and lets `request_filter` skip the requests that would give nothing new.
"""
