import pytest
from streamlit.testing.v1 import AppTest

from ntm_lab.lessons.challenges import CHALLENGES
from ntm_lab.paths import APP_FOLDER
from ntm_lab.widgets.lessons import LESSONS, frame

PARTS = [(name, n + 1) for name, lesson in LESSONS.items() for n in range(len(lesson.parts))]


@pytest.fixture
def links(monkeypatch):
    """The links that a page shows. Outside the app there are no other pages to link to."""
    shown = []
    monkeypatch.setattr(frame.Link, "show", lambda link: shown.append(link))
    return shown


def open_page(**query):
    page = AppTest.from_file(APP_FOLDER / "pages" / "lessons.py", default_timeout=120)
    page.query_params.update(query)
    assert not page.run().exception
    assert [error.value for error in page.error] == []
    return page


@pytest.mark.parametrize(("name", "number"), PARTS)
def test_every_part_opens_from_its_link_with_its_answer_hidden(name, number, links):
    page = open_page(lesson=name, part=str(number))
    part = LESSONS[name].parts[number - 1]
    assert str(part.title) in page.subheader[0].value
    assert not any(str(part.why) in box.value for box in (*page.success, *page.info))
    assert len(links) == 1


def test_a_wrong_guess_is_told_the_right_answer_and_why(links):
    page = open_page(lesson="nonsense", part="99")
    page.radio[0].set_value(0).run()
    assert "The answer is “0 1 1 1…”. The head only ever sees" in page.info[0].value
    page.radio[0].set_value(1).run()
    assert page.success[0].value.startswith("**Right.**")


@pytest.mark.parametrize("name", CHALLENGES)
def test_a_challenge_starts_unsolved_and_gives_its_hints_one_by_one(name, links):
    page = open_page(lesson=name)
    next(button for button in page.button if "hint" in button.label).click().run()
    said = " ".join(text.value for text in page.markdown)
    assert [str(hint) in said for hint in CHALLENGES[name].hints] == [True, False, False]
    assert not page.success
