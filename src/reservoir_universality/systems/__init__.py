"""Section 2: domains, targets, networks, their compositions and their simulation."""
