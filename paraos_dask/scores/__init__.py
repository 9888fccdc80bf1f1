"""Local scores, each with its kernel and its bound."""
