"""The neurons that brains are made of."""
