"""Fuzzers for what reads untrusted bytes. Only a TextcatError may come out of either."""
