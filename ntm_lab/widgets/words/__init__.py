"""The parts of the word-problem page."""
