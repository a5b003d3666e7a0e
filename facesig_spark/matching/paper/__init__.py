"""The search and the similarity of the paper, as it describes them."""
