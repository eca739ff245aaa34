"""Plain programs against unmodified PyKE, which here compiles them to Python in its own way."""

import random
import runpy
import types

import pytest

from ntm_base.messages import UserError
from symbolic import Program  # first: it lets PyKE be imported on Python 3.12 and later

from pyke import knowledge_engine, krb_compiler  # isort: skip


def pyke_solutions(files, goals, folder):
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")
    bases = [name[:-4] for name in files if name.endswith(".krb")]

    def populate(engine):
        for base in bases:
            for made in krb_compiler.compile_krb(
                base, "x", str(folder), str(folder / f"{base}.krb")
            ):
                runpy.run_path(str(folder / made))["populate"](engine)
        for name in files.keys() - {f"{base}.krb" for base in bases}:
            krb_compiler.compile_kfb(str(folder / name)).register(engine)

    module = types.ModuleType("made")
    module.populate = populate
    engine = knowledge_engine.engine(("*direct*", module))
    engine.activate(*bases)
    found = []
    for goal in goals:
        with engine.prove_goal(goal) as solutions:
            found.append([variables for variables, _ in solutions])
    return found


def our_solutions(files, goals):
    program = Program.of_files(files, seconds=20)
    return [program.bindings(goal) for goal in goals]


FAMILY = """\
son_of(Bruce, Thomas)
son_of(Allen, Bruce)
son_of(David, Bruce)
son_of(Tom, 'David')
odd(1.5e1, -0x10, (a), (), None, True, "it's\\n", r'\\d', (1, (2, 3,),))
"""
ANCESTORS = """\
parent
\tforeach
\t\tfamily.son_of($son, $father)
\tassert
\t\tfamily.line($father, $son, ())

ancestor
    foreach
        family.line($old, $middle, $steps)
        family.son_of($young, $middle)
    assert
        family.line($old, $young, (great, *$steps))

only_child
    use only_child($son)
    when
        family.son_of($son, $father)
        forall
            family.son_of($other, $father)
        require
            check $other == $son

childless
    use childless($man)
    when
        family.son_of($man, $_)
        notany
            family.son_of($_son, $man)

anything
    use anything($base, $name, $x)
    when
        first $base.$name($x, $_)
"""
LISTS = """\
append_none
    use append((), $ys, $ys)
append_one
    use append(($x, *$xs), $ys, ($x, *$zs))
    when
        append($xs, $ys, $zs)
count_down_0
    use count_down(0, ())
    when
        special.claim_goal()
count_down
    use count_down($n, ($n, *$rest))
    when
        $less = $n - 1
        !count_down($less, $rest)
queens_done
    use queens((), $placed, $placed)
queens
    use queens($free, $placed, $all)
    when
        ($at, $q) in enumerate($free)
        check all(abs($q - other) != gap + 1
                  for gap, other in enumerate($placed))
        $left = $free[:$at] + \\
                $free[$at + 1:]
        queens($left, ($q, *$placed), $all)
"""
EXPRESSIONS = [
    "7 // 2, -7 % 3, 2 ** -1, 1 < 2 <= 2, 0 or 'x', 1 and None, not ()",
    "tuple(range(1, 9, 3)), len('abc'), 3 not in (1, 2), None is None, (1, 2)[::-1]",
    "sum(map(lambda x: x[1], ((1, 2), (3, 4)))), max((1, -5), key=abs), min(4, 2.5)",
    "sorted((3, 1, 2), reverse=True), tuple(zip((1, 2), 'ab')), [n * n for n in range(4) if n]",
    "'%s-%02d' % ('a', 3), '-'.join('ab').upper(), isinstance((), tuple), round(2.567, 1)",
    "len(set((1, 1, 2))), {'a': 1}['a'], divmod(7, 2), int('12') + float(1), 'y' if 0 else 'n'",
]
PROGRAMS = {
    "family": (
        {"family.kfb": FAMILY, "rules.krb": ANCESTORS},
        [
            "family.line($old, $young, $steps)",
            "family.line(Thomas, $young, (great, *$more))",
            "family.son_of(Allen, Bruce)",
            "family.odd($a, $b, $c, $d, $e, $f, $g, $h, $i)",
            "rules.only_child($son)",
            "rules.childless($man)",
            "rules.anything(family, son_of, $x)",
        ],
    ),
    "lists": (
        {"lists.krb": LISTS},
        [
            "lists.append($a, $b, (1, 2, 3))",
            "lists.count_down(150, $all)",
            "lists.queens((1, 2, 3, 4, 5, 6), (), $all)",
        ],
    ),
    "extending": (
        {
            "base.krb": "a\n    use p(1)\nb\n    use q(1)\nc\n    use r($x)\n    when\n     p($x)",
            "more.krb": "extending base\nd\n    use p(2)\ne\n    use q(2)\n",
        },
        ["base.p($x)", "base.q($x)", "base.r($x)"],
    ),
    "expressions": (
        {
            "sums.krb": "".join(
                f"e{at}\n  use value($x)\n  when\n    $x = ({text})\n"
                for at, text in enumerate(EXPRESSIONS)
            )
        },
        ["sums.value($x)"],
    ),
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_plain_program_has_pykes_solutions_in_pykes_order(name, tmp_path):
    files, goals = PROGRAMS[name]
    expected = pyke_solutions(files, goals, tmp_path)
    assert all(expected)
    assert our_solutions(files, goals) == expected


def random_program(rng):
    """Facts p and q, forward rules that assert q and r, and backward rules g0 to g2."""

    def premises(goals, bound, depth=0, backward=False):
        lines = []
        for _ in range(rng.randint(1, 2 if depth else 3)):
            kind, new = rng.random(), rng.choice("abcd")
            old = f"${rng.choice(sorted(bound))}" if bound else "1"
            if kind < 0.5:
                args = [rng.choice(["$a", "$b", "$c", "$d", "$_", "1", "2"]) for _ in range(2)]
                lines.append(f"{rng.choice(goals)}({', '.join(args)})")
                bound.update(arg[1] for arg in args if arg[1:] in tuple("abcd"))
            elif kind < 0.65:
                lines.append(f"${new} {rng.choice([f'= ({old} + 1) % 4', f'in (0, {old}, 3)'])}")
                bound.add(new)
            elif kind < 0.73:
                lines.append(f"check {old} {rng.choice(['<', '!=', '>='])} 2")
            elif kind < 0.78 and backward and not depth:
                lines.append("special.claim_goal()")
            elif not depth:
                word = rng.choice(["first", "notany", "forall"])
                inner = bound if word == "first" else set(bound)
                for keyword in [word, *["require"] * (word == "forall")]:
                    lines += [keyword, *(f"  {line}" for line in premises(goals, inner, 1))]
        return lines or ["check True"]

    def body(goals, backward):
        bound = set()
        lines = "".join(f"    {line}\n" for line in premises(goals, bound, 0, backward))
        return lines, ", ".join(rng.choice([*(f"${x}" for x in sorted(bound)), "3"]) for _ in "xy")

    facts = "".join(f"{name}({rng.randrange(4)}, {rng.randrange(4)})\n" for name in "pppppqqr")
    goals, rules = ["f.p", "f.p", "f.q", "f.r"], ""
    for at in range(3):
        lines, args = body(goals, False)
        rules += f"fc{at}\n  foreach\n{lines}  assert\n    f.{rng.choice('qr')}({args})\n"
    for at in range(6):
        lines, args = body(goals + [f"g{low}" for low in range(at // 2)] * 2, True)
        rules += f"bc{at}\n  use g{at // 2}({args})\n  when\n{lines}"
    return {"f.kfb": facts, "r.krb": rules}


@pytest.mark.parametrize("seed", range(40))
def test_a_random_program_has_pykes_solutions_in_pykes_order(seed, tmp_path):
    files = random_program(random.Random(seed))
    goals = ["f.q($x, $y)", "f.r($x, $y)", "r.g0($x, $y)", "r.g1($x, 3)", "r.g2($x, $y)"]
    try:
        expected = pyke_solutions(files, goals, tmp_path)
    except KeyError:  # $_ was handed to a rule that computes with it
        with pytest.raises(UserError, match="unbound"):
            our_solutions(files, goals)
    else:
        assert our_solutions(files, goals) == expected


def test_without_leaves_out_the_parents_rules_as_pykes_manual_says():
    files = {"a.krb": "x\n  use p(1)", "b.krb": "extending a without p\ny\n  use p(2)"}
    assert our_solutions(files, ["a.p($x)"]) == [[{"x": 2}]]


def test_the_translation_of_the_short_form_runs_in_unmodified_pyke(tmp_path):
    facts = "total(12)\ncar(4)\ncar(15)\nbroken(15)\n"
    rules = (
        "truck(X) :- total(Y), car(Z), not broken(Z), X is Y-Z\n"
        "constraint X >= 10\n"
        "constraint small: Z < 5 :- car(Z), K in (first, step), K \\= first.\n"
    )
    program = Program({"facts.kfb": facts, "rules.krb": rules})
    goals = ["rules.truck($x)", "rules.constraint($name, $ok)"]
    found = pyke_solutions({"facts.kfb": facts, "rules.krb": program.translation}, goals, tmp_path)
    assert found == [program.bindings(goal) for goal in goals]
    assert found[0] == [{"x": 8}]
    assert [tuple(way.values()) for way in found[1]] == [
        ("truck_bound", False),
        ("small", True),
        ("small", False),
    ]


def test_a_forward_chain_may_be_far_longer_than_pykes_stack_allows():
    rules = (
        "up\n  foreach\n    f.n($n)\n    check $n < 1000\n    $m = $n + 1\n  assert\n    f.n($m)"
    )
    assert our_solutions({"f.kfb": "n(1)", "r.krb": rules}, ["f.n(1000)"]) == [[{}]]


def test_a_rule_may_have_more_premises_than_pykes_nine():
    rules = "long\n  use p($x)\n  when\n" + "    f.n($x)\n" * 40
    assert our_solutions({"f.kfb": "n(1)", "r.krb": rules}, ["r.p($x)"]) == [[{"x": 1}]]


def test_a_premise_marked_as_required_stops_the_proof_at_its_line():
    with pytest.raises(UserError, match=r"r\.krb, line 4: .*!"):
        our_solutions({"f.kfb": "n(1)", "r.krb": "a\n  use p()\n  when\n    !f.n(2)"}, ["r.p()"])
