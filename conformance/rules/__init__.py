"""Pure checks of a history against a contract, a file per family."""
