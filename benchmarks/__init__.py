"""Side-by-side timings. `make bench` runs them all, and `make bench ONLY=run` one section."""
