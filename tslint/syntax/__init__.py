"""What Python source says by itself: scopes, reaching definitions, guards and effects.

Nothing here knows of torch, or of more than one file.
"""
