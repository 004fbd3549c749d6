"""The nightly job, and the two engines that can run it: an embedded one, and Spark."""
