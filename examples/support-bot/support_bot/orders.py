import json

from support_bot.llm import MODEL, client

ORDERS = {"A-1042": "left the warehouse on Monday"}
TOOLS = [
    {
        "type": "function",
        "function": {
            "name": "order_status",
            "description": "Look up where an order is.",
            "parameters": {"type": "object", "properties": {"order": {"type": "string"}}},
        },
    }
]


def answer(question):
    messages = [{"role": "user", "content": question}]
    while True:
        response = client.chat.completions.create(model=MODEL, messages=messages, tools=TOOLS)
        message = response.choices[0].message
        if not message.tool_calls:
            return message.content
        messages.append(message)
        for call in message.tool_calls:
            order = json.loads(call.function.arguments).get("order")
            status = ORDERS.get(order, "no such order")
            messages.append({"role": "tool", "tool_call_id": call.id, "content": status})
