"""A package, so that the browser, its event loop and the server end with these tests."""
