"""The page of `offscope review`."""
