"""Methods that model how each label's texts are distributed."""
