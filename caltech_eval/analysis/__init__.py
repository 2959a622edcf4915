"""Figures that derive from results: summaries, intervals, diagnoses and baselines. Nothing here prints."""
