"""Lessons: from Turing's tape to rules as a loss, and three challenges."""

from ntm_lab.widgets.entry import enter
from ntm_lab.widgets.lessons import pick_lesson, teach

workspace = enter()
teach(workspace, pick_lesson())
