"""The steps of the nightly job that come before and after matching."""
