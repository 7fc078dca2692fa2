"""The source of `responses_adapter.py`. A project gets the definitions that it uses, in one module.

This code runs in users' projects: on Python 3.9, with the SDK's public names alone. Its lines stay
within 79 columns, and each bracket that spans lines ends in a comma, so that a formatter leaves it
as it is at any line length. A project may keep an edited copy of an earlier release's function, so
the names and parameters of released definitions do not change.
"""
