"""What can go wrong around an operator. Each kind of fault is one class, which cases, scenarios and a search share."""
