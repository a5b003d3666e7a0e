"""Where to look: the few places in the videos at which a query deserves a full score."""
