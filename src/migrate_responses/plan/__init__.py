"""From rules to units, and from units to files."""
