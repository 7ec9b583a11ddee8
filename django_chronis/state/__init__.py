"""How a schedule and its runs may change. The engine and the operations both go through here."""
