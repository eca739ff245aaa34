"""Train a machine."""

from ntm_lab.widgets.entry import enter
from ntm_lab.widgets.machines import pick_machine

workspace = enter()
pick_machine(workspace)
