"""One reader for each input format. It finds the cells; `cells` says what they may hold."""
