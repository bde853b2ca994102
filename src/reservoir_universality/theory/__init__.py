"""Sections 3 to 7: sampled networks, coverings, the universal reservoir and its cost."""
