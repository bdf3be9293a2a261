"""Results as plain words. Nothing here computes."""
