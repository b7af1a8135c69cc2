"""A user's rules: dictionary entries and patterns, their matches, and their effect on scores."""
