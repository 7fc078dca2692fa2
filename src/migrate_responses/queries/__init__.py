"""Questions about a project that several rules ask. They make no edits."""
