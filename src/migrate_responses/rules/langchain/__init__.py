"""LangChain: switch a chat model to Responses, and mend all that reads its replies."""
