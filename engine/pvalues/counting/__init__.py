"""P-values for a count over an uncertain background."""

from engine.pvalues.counting.notebook import answer, ln_answers, ln_p_values, p_values

__all__ = ["answer", "ln_answers", "ln_p_values", "p_values"]
