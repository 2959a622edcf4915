"""Classification and segmentation: labels in place of boxes, counted in a confusion matrix."""
