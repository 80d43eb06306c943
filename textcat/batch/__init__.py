"""Scoring files of any size: one with `score.score_file`, many with `bulk.score_parts`."""
