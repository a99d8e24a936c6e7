"""Abstract evaluation of ordinary Python: what importing files and calling constructors builds.

No code of the user's runs. Loops, depth and steps are capped, and past a cap values are unknown.
"""
