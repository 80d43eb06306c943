"""The model file, and writing files so that a crash never leaves half of one."""
