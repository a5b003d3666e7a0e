"""What users say of their videos: metadata, verdicts and allow-lists."""
