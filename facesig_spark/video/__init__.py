"""Video files to pictures, safely and a slice at a time. Needs the `video` extra."""
