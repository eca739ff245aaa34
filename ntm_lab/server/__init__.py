"""The web server around the pages: who may come in, and what starts with it."""
