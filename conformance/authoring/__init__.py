"""Around a run: draft a profile, try it out, and tidy up after a run that was killed."""
