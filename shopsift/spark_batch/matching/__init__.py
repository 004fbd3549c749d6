"""The job's middle: from offers to each one's account of its matching."""
