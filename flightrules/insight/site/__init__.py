"""`standards site`: a pack as static pages that work from a folder, with no server and no network."""
