from playwright.sync_api import expect


def test_an_edited_table_prints_another_tape_until_it_is_restored(page, server):
    page.goto(f"{server}/lessons")
    cell, tape = page.get_by_label("4 and go to state"), page.locator(".strip")
    cell.fill("nowhere")
    expect(page.locator('input[value="nowhere"]')).to_be_attached()  # Python has answered
    for _step in range(6):
        page.get_by_role("button", name="One step").click()
    expect(tape).to_have_text("01")
    expect(page.locator(".said")).to_contain_text("so it halts")

    page.get_by_role("button", name="Restore Turing's table").click()
    expect(cell).to_have_value("b")
    page.get_by_role("button", name="Play").click()
    expect(tape).to_contain_text("010")


def test_a_slider_answers_before_it_is_let_go_and_the_lesson_outlives_a_reload(page, server):
    page.goto(f"{server}/lessons?lesson=addressing&part=2")
    page.get_by_role("button", name="Next", exact=True).click()
    page.wait_for_url("**part=3")
    page.reload()
    box = page.get_by_role("slider", name="steps").bounding_box()
    page.mouse.move(box["x"] + 20, box["y"] + box["height"] / 2)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"], box["y"] + box["height"] / 2, steps=5)
    expect(page.get_by_text("Greatest weight: 0.20")).to_be_visible()
    page.mouse.up()

    page.get_by_role("link", name="See what blur does").click()
    expect(page.get_by_text("step 19 / 40")).to_be_visible()
