"""From the SDK before 1.0 to the current one. The other rules then take chat to Responses."""
