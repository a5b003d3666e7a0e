"""From matches to a takedown list: metadata, verdicts, the allow-list and claims."""
