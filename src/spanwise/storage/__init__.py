"""What is stored on disk: model folders, the Hub, and migrations of older formats."""
