"""Find copies by how the picture changes over time. Needs no model, and no Spark."""
