"""Apply edits to the text of LibCST nodes. Every byte outside an edit stays."""
