"""The Delta tables and their commit protocol."""
