"""What a run stores: `tables` makes the rows for each generation, and `arrays` encodes spiders."""
