"""Show documents, scores and progress to people, in the terminal or as HTML."""
