"""Other models to measure SIKT against."""
