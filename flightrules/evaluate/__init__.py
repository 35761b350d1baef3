"""Running checkers on a change, and weighing what they find against old findings and decisions."""
