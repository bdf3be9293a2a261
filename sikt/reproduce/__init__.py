"""The paper's experiments on any logs. `running` runs them, and `published` has our results."""
