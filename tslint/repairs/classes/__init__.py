"""What the classes of a module have and do, for repairs that add to them."""
