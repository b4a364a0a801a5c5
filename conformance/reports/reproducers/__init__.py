"""From a history to a shell script that shows its violation with `kubectl` alone."""
