"""Writing packs: starting one, importing rules, moving them through their lifecycle, and sharing them."""
