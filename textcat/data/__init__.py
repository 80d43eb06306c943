"""Labelled texts: the table of rows, its set of labels, and the checks on both."""
