"""Quartets as arrays. Nothing here imports Spark."""
