"""What the service loses when things go wrong: on one server, and among replicas."""
