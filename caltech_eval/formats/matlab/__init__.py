"""MAT-files that users saved from MATLAB, of version 7 or 7.3."""
