"""Pure algorithms: no files, no network, no Scrapy and no Spark."""
