"""The learned network and what can be made from it."""
