"""Page signatures, and the hash functions from which they are made."""
