"""Proof: `verify` runs a program before and after its migration, `probe` tries an endpoint.

`shadow` leads a verification. It has a `workspace` (the project's copy) in which `runs` starts the
command. `inside/` is loaded into the command's processes and hands their model requests to the
`relay`, where a `conversation` answers them from `model/` or `live`. `compare` judges two runs.
"""
