"""Mocks, patches and fakes of a call, which migrate with it.

`survey` finds the doubles and the calls that each covers, and `rule` rewrites them.
"""
