"""The engines that run the nightly job: one embedded in the process, and Spark."""
