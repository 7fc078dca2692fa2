"""How values pass through builtins and well-known libraries."""
