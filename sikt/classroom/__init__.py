"""What a teacher asks of a scored log, answered as plain frames."""
