"""What is written out from a run: report `pages`, their `charts`, and `exports`."""
