"""From the rows of one piece of footage to what may be claimed."""
