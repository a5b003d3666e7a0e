"""The persons through whom a query is looked up."""



# A video is searched only if its cast accounts for this share of the quartets in a query's window.
LEAST_SHARE = 0.1
