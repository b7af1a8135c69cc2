"""Formats with a record for each document: JSON, JSON Lines and ``datasets`` tables."""
