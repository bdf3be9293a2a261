"""What the tables call the models."""

SIKT = "sikt"
PAPER_BASELINES = ("dkvmn", "dkt", "sakt", "saint")
TRANSFERRED = ("dkt", "saint")
"""The id models of Table 5."""
JOINT = "(all logs)"
"""What the jointly trained SIKT is trained on."""
