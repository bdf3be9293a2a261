"""From cells to values: ids, results, durations and times. Each distinct cell is parsed once."""
