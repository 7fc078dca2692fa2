from openai import OpenAI

MODEL = "gpt-4.1-mini"

client = OpenAI(timeout=30)
