"""Named models: their versions, how each was made, their examples, and which are loaded."""
