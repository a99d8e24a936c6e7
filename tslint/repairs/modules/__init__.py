"""Repairs that reshape a module: its attributes, its containers and its class."""
