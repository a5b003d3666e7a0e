"""Motion inside a task: its rows, its search, and its verdict beside that of the faces."""
