"""What follows from results: summaries, intervals and diagnoses. Nothing here prints."""
