"""Evidence about rules: what they would have blocked, what they did, and a site to browse them on."""
