"""Move Python code from OpenAI Chat Completions to the Responses API."""
