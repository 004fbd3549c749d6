"""The Scrapy side: the add-on for other people's spiders, and the `shops` spider."""
