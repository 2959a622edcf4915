"""The evaluation functions of MATLAB's Computer Vision Toolbox."""
