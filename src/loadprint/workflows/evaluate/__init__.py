"""How well a method does on meters that it has not seen."""
