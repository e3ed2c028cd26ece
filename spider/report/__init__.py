"""What is written out from a run: report `pages`, their `sections`, `sentences` and charts, and `exports`."""
