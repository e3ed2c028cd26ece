"""Channon & Damper's Geb: a toroidal world under pure natural selection."""
