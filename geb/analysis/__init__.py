"""What evolved: species, their networks and behaviour, and evolutionary activity."""
