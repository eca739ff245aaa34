"""“Make this a rule”: what a head is doing now, as a constraint on its whole phase."""

from viz.reading.story import Story


def rule_for(story: Story, head: str, step: int) -> str:
    """One line of the short form. Its bounds are exact ones, so a vague habit gets firmer."""
    action, phase = story.actions[head][step], story.recording.phases[step]
    if action.mode in ("blurry", "off"):
        return f"constraint {head}_{phase}_spreads: F <= 0.5 :- focus({head}, {phase}, F)."
    by_content = action.mode != "shift"
    move = {-1: "back", 0: "stay", 1: "ahead"}[(action.offset > 0) - (action.offset < 0)]
    distance = abs(action.offset) if abs(action.offset) > 1 else ""
    name = f"{head}_{phase}_{'look_up_' * by_content}{move}{distance}"
    gate = "G >= 0.99" if by_content else "G <= 0.01"
    body = f"gate({head}, {phase}, G), shift({head}, {phase}, {action.offset}, P)"
    return f"constraint {name}: {gate} and P >= 0.99 :- {body}."
