import pytest

from ntm import TASKS, MachineConfig
from ntm_lab.rules.guide import Guide
from ntm_lab.rules.library import find
from ntm_lab.rules.sentences import claims_for, constraint_line, head_words, sentence
from symbolic import RuleSet

COPY, CONFIG = TASKS["copy"], MachineConfig()


def read_back(rule_set, config=CONFIG):
    constraints = Guide(rule_set, config, COPY).constraints
    return {c.name: sentence(c, config, COPY).replace("\u00a0", " ") for c in constraints}


def test_the_copy_rules_read_as_plain_sentences():
    said = read_back(find("copy"))
    assert said["write_along_the_tape"] == "During input, the write head moves +1 (≥ 0.99)."
    assert said["read_waits"].startswith("During input and the delimiter, the read head does not")
    assert said["read_by_place"] == "At every step, the read head addresses by location (≤ 0.01)."


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("0.9 <= G :- gate(read0, output, G)", "addresses by content (≥ 0.9)"),
        ("G <= 0.1 :- gate(H, input, G)", "During input, each head addresses by location"),
        ("not G > 0.2 :- gate(read0, output, G)", "addresses by location (≤ 0.2)"),
        ("P <= 0.1 :- shift(read0, output, 1, P)", "shift(read0, output, 1) ≤ 0.1"),
        (
            "F >= 0.9 :- gate(read0, output, G), G > 0.5, focus(read0, output, F)",
            "whenever the read head addresses by content (> 0.5), the read head focuses",
        ),
    ],
)
def test_a_sentence_follows_the_meaning_and_not_the_spelling(line, words):
    assert words in read_back(RuleSet("", f"constraint c: {line}."))["c"]


@pytest.mark.parametrize("config", [CONFIG, MachineConfig(read_heads=2, shift_range=2)])
def test_every_rule_that_the_drop_downs_build_reads_back_as_it_was_chosen(config):
    for head in config.heads:
        for claim in claims_for(head, config, COPY):
            line = constraint_line(head, "output", claim)
            [said] = read_back(RuleSet("", line), config).values()
            assert said.startswith(f"During output, {head_words(head, config)} {claim} (")


def test_a_built_rule_never_takes_the_name_of_another():
    claim = claims_for("read0", CONFIG, COPY)[0]
    assert "read0_shift2:" in constraint_line("read0", None, claim, ["read0_shift"])
