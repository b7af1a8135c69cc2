"""Hide personal data: the matches of patterns, and whatever a model finds likely enough."""
