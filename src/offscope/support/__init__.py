"""Plumbing that knows nothing of messages: arrays, files, threads and progress."""
