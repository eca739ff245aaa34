"""How soon a rule text is loaded, or refused: `python -m benchmarks.engine`."""

import time

from ntm import TASKS, MachineConfig
from ntm_base.messages import UserError
from ntm_lab.rules.guide import Guide
from ntm_lab.rules.library import find
from symbolic import RuleSet

RULES = "".join(f"constraint c{i}: G <= {i}/1000 :- gate(read0, _, G).\n" for i in range(1000))
FACTS = "".join(f"noted({i}, row{i})\n" for i in range(10_000))
JOIN = "d(X) :- X in range(99).\nconstraint A > 0 :- d(A), d(B), d(C), d(D), d(E), A < 0."
CASES = {  # each with its target in seconds
    "The copy rule set": (find("copy"), 0.5),
    "1,000 rules, with 3,000 proofs": (RuleSet("", RULES), 3),
    "10,000 facts": (RuleSet(FACTS, ""), 3),
    "Endless recursion": (RuleSet("", "p(X) :- p(X).\nconstraint X > 0 :- p(X)."), 2),
    "An exploding join": (RuleSet("", JOIN), 2),
    "9**9**9": (RuleSet("", "constraint X > 0 :- X is 9**9**9."), 2),
}


def main() -> None:
    print("| Text | Outcome | Seconds | ÷ target |\n|---|---|---|---|")
    for title, (rule_set, target) in CASES.items():
        began = time.perf_counter()
        try:
            Guide(rule_set, MachineConfig(), TASKS["copy"])
            outcome = "loaded"
        except UserError:
            outcome = "refused"
        seconds = time.perf_counter() - began
        print(f"| {title} | {outcome} | {seconds:.3f} | {seconds / target:.2f} |")


if __name__ == "__main__":
    main()
