"""Write ground truth, detections and video frames in the formats of other tools."""
