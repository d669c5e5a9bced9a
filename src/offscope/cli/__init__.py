"""The command line: thin wrappers over functions that can be imported."""
