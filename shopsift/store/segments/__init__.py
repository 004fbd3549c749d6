"""The immutable Parquet files in which a store keeps what crawls and imports found."""
