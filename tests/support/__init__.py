"""Run programs on the real SDK against a simulated API, migrate them, and compare.

`programs` runs and migrates files, `packages` installs what a case needs,
 `judge` compares, `cases` reads the fixtures, and
`endpoint` serves the product's simulated model in the process.
"""
