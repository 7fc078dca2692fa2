"""Run programs on the real SDK against a simulated API, migrate them, and compare.

`programs` runs and migrates files, `judge` compares, `cases` reads the fixtures, and
`endpoint`, `ask`, `answer` and `wire` are the simulation.
"""
