"""Files of labelled texts, the indexes of which texts a file holds, and what labels mean."""
