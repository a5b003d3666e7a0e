"""The search, on arrays: `shortlist` says where to look, and `score` how good a place is.

Times are seconds, unless a name ends in `_ms`. A range of times runs from `low` to `high`.
A pulse is one appearance of one person, and its start and its end are its edges.
Evidence is a log likelihood ratio of a copy against chance, and is counted in nats.
"""
