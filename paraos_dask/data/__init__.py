"""Tables and prior knowledge: read, checked and encoded."""
