"""The timeline picture of a case: lanes on one axis, drawn in HTML so that it fits any screen."""
