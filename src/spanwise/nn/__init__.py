"""Encoders, span features and heads."""
