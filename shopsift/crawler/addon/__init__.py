"""The Scrapy add-on, which works inside other people's spiders."""
