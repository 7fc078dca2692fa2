"""What a rule is: its context, its steps, and the sites and options that it looks at."""
