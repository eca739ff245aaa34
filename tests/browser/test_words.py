from playwright.sync_api import expect


def test_a_problem_is_explained_and_follows_the_rules_as_they_are_edited(server, page):
    page.goto(f"{server}/words")
    expect(page.get_by_text("8 = 12 - 4").first).to_be_visible()

    page.get_by_role("textbox", name="Problem", exact=True).fill(
        "停车场有20.3辆车，其中轿车六辆，其余是卡车，卡车有多少辆"
    )
    page.get_by_role("button", name="Solve", exact=True).click()
    expect(page.get_by_text("20.3 was repaired to 20")).to_be_visible()
    expect(page.get_by_text("14 = 20 - 6")).to_be_visible()

    rules = page.get_by_label("rules.krb").locator("visible=true")
    rules.fill(rules.input_value().replace("difference(X)", "# difference(X)"))
    expect(page.get_by_text("the rule set lacks: difference")).to_be_visible()
