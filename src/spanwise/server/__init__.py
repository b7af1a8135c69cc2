"""The HTTP server behind ``spanwise serve``."""
