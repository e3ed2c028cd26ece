"""The verbs that `geb` and `spider` share. `app` declares them, and imports the rest only when one is used."""
