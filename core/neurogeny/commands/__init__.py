"""The verbs that every simulator has. `app` declares them, and imports the rest only when one is used."""
