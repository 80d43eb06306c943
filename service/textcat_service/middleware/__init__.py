"""What wraps every request. All of it is plain ASGI, since it runs on the hot path."""
