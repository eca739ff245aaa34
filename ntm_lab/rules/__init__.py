"""Rules for machines: the facts that they speak of, the shipped sets, and rules as sentences."""
