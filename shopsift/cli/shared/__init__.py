"""Options, messages and steps that several commands share."""
