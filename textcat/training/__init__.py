"""From labelled texts to a calibrated model."""
