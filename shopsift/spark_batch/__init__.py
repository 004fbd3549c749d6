"""The nightly job, written once, and the two engines that run it."""
