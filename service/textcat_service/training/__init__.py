"""From a request to train to a new version: checked on arrival, stored, then fitted."""
