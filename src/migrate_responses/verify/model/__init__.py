"""A simulated model behind both APIs. It needs only the standard library.

`ask` reads a request, `answer` decides on a reply, `wire` writes it, `service` is the HTTP side.
"""
