"""From the columns beside a text to further features."""
