"""From a reader's Python function to the paper's reservoir, with a guarantee in the reader's units."""
