"""Beyond the paper: small reservoirs for a family of targets, their readouts, and a floor under their error."""
