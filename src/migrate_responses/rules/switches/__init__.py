"""Libraries that reach Responses through a switch, and the settings that block the switch."""
