"""The files that annotation tools import and export."""
