"""The parts of the research pages."""
