"""TS8xx: code that compiles, and then does something else than in Python."""
