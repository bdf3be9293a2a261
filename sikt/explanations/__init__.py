"""What moved a prediction: SHAP values."""

from sikt.explanations.attribution import (
    DEFAULT_CASES,
    Attribution,
    attribute,
    explain,
    sample_cases,
    shap_table,
)

__all__ = ["DEFAULT_CASES", "Attribution", "attribute", "explain", "sample_cases", "shap_table"]
