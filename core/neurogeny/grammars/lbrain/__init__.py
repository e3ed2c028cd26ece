"""Palmer's L-brain (2011): rules with RPN conditions divide cells in space, and then axons seek their targets.

`rules` and `mutation` hold genotypes, `machine` and `growth` the compiled code, and `brains` its Python face.
"""
