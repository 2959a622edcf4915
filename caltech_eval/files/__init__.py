"""Files, folders and archives; text tables, JSON and MAT-files; safe writing. No boxes."""
