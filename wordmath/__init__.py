"""The word-problem solver: a network proposes rules and bindings, and the rules do the sums."""
