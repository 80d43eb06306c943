"""Scoring a file of any size. `score.score_file` is the way in."""
