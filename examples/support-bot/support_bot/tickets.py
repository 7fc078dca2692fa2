from support_bot.llm import MODEL, client


def summarise(ticket):
    response = client.chat.completions.create(
        model=MODEL,
        messages=[
            {"role": "system", "content": "Summarise the ticket in one sentence."},
            {"role": "user", "content": f"Ticket: {ticket}"},
        ],
        max_tokens=100,  # the inbox shows one line
    )
    return response.choices[0].message.content


def classify(ticket):
    response = client.chat.completions.create(
        model=MODEL,
        messages=[{"role": "user", "content": f"Billing, shipping or other? {ticket}"}],
        seed=7,  # the same ticket should land in the same queue
    )
    return response.choices[0].message.content


def print_apology(ticket):
    stream = client.chat.completions.create(
        model=MODEL,
        messages=[{"role": "user", "content": f"Draft a short apology for: {ticket}"}],
        stream=True,
    )
    for chunk in stream:
        if chunk.choices[0].delta.content:
            print(chunk.choices[0].delta.content, end="")
    print()
