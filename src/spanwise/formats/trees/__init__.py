"""Constituency trees: bracketed files, and conversion from spans and from dependencies."""
