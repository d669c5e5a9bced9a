"""offscope beside its peers."""
