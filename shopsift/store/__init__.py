"""The store: journals, Parquet segments and nightly runs. docs/store.md has the format."""
