"""From a request to train to a new version: checked at the door, stored, then fitted."""
