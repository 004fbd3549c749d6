"""The SQLite journal that holds a crawl's rows until they are safe in segments."""
