"""The report's page. Nothing here imports Spark: `pipelines.report` gathers what it shows."""
