"""The pipelines that each page goes through: extract, fingerprint, store.

They are a chain of their own, not part of `ITEM_PIPELINES`, so that a page never reaches a
project's pipelines or feeds, and so that a page is saved in the transaction that marks it done.
"""
