"""How results read in a terminal and in a notebook: each is described once, as blocks."""
