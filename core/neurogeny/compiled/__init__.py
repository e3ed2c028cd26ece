"""What compiled code is written with: cached kernels, structs, vectors and random streams.

`internals` holds all use of what numba does not document, and `checks` says how mistakes are caught.
"""
