"""Long runs over many documents: workers, resuming, progress, and the files that are written."""
