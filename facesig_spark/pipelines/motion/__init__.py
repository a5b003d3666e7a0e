"""Motion as a second kind of evidence: its table, its search, and one answer with the faces."""
