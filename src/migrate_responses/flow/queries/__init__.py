"""Questions that build on origins and uses: conditions, paths, identity."""
