"""Scores of segmentation masks: two folders of them fill one confusion matrix."""
