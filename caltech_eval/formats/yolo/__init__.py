"""The files of Darknet and Ultralytics."""
