"""Find copies of video by who is on screen when."""
