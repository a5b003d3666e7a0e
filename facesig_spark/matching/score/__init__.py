"""How good a place is: the evidence that a query is a copy there, against chance."""
