"""Removing videos, forgetting persons, and keeping the tables compact."""
