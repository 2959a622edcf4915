"""One module per file format. A reader reports what a file declares; `loading` decides the rest."""
