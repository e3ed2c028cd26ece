"""The compiled step: sensing, turns, births and the shadow."""
