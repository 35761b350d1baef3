"""For each kind of checker that needs one, the test of whether a rule's fields can work."""
