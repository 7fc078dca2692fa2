"""Rules for the calls that cannot be rewritten in place, and keep chat's shapes around them."""
