"""PDF files, which are rebuilt from pictures of their pages and the text that may stay."""

from spanwise.extras import require

require("documents", "Reading PDF files", "pypdfium2", "pypdf", "PIL")
