-- One cell of the metadata of a night's query. Of several for one name, the latest run's holds.
file STRING
query_id STRING
query_footage STRING
name STRING
value STRING
run BIGINT
