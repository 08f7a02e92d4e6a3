"""What all fitted models share when they predict: one protocol, and one set of rules for rows."""
