"""Word and Excel files, which are archives of XML parts."""

from spanwise.extras import require

require("documents", "Reading .docx and .xlsx files", "lxml", "openpyxl")
