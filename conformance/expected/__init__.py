"""What any correct operator may say, and must have done, at each point of a history."""
