"""The solver, the graph's state, and the loading of code on demand."""
