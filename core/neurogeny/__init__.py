"""What both simulators share: grammars, neurons, graphs, runs and drawing."""
