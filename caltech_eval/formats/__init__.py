"""One module per file format. `loading` recognises a path's format and reads it."""
