"""A meter as a row of numbers, and the `auto` method that classifies those rows."""
