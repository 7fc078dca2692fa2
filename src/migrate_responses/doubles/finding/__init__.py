"""Find the doubles of a project, and the calls that each one covers."""
