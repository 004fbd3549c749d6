"""File operations that work alike on a local disk and on S3."""
