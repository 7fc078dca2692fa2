from support_bot import orders, tickets

TICKET = "Order A-1042 was due last week. Where is it?"

if __name__ == "__main__":
    print("Summary:", tickets.summarise(TICKET))
    print("Queue:", tickets.classify(TICKET))
    print("Answer:", orders.answer(TICKET))
    tickets.print_apology(TICKET)
