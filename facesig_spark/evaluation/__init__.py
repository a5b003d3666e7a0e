"""The paper's models and experiments, their metrics, and their tables and plots."""
