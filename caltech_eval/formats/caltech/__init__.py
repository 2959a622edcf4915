"""The files of the Caltech kit and of the toolbox that it builds on."""
