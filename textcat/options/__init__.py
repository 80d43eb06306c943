"""Training options: typed groups inside, one flat namespace at the edges."""
