"""What others have published: annotations, curves, and the scores in papers."""
