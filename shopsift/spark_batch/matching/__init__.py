"""The job's matching step, which spreads the algorithms of `dedup.products` over many tasks."""
