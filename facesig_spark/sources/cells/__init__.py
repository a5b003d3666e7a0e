"""From cells to checked quartets: headers, times, numbers and labels, alike for all formats."""
