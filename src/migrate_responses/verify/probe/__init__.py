"""Find out whether an endpoint serves Responses well enough to migrate to.

`target` settles the URL and the key, `checks` sends the requests, `report` shows the table.
"""
