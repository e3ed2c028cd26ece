"""What compiled code is written with: cached kernels, structs, vectors and random streams."""
