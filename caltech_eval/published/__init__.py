"""What others have published: baseline curves, and the scores in papers."""
