from playwright.sync_api import expect


def test_the_interface_follows_the_browser_and_the_switch(server, new_page):
    page = new_page(locale="zh-CN")
    page.goto(f"{server}/debugger?step=2")
    expect(page.get_by_role("link", name="应用题")).to_be_visible()
    expect(page.get_by_text("写入第 3 项。")).to_be_visible()
    expect(page.locator("html")).to_have_attribute("lang", "zh-CN")

    page.get_by_role("radio", name="English").click()
    expect(page.get_by_role("link", name="Word problems")).to_be_visible()
    expect(page.get_by_text("It writes item 3.")).to_be_visible()
    expect(page.locator("html")).to_have_attribute("lang", "en")
    page.wait_for_function("document.cookie.includes('ntm_lab_language=en')")
    page.reload()
    expect(page.get_by_role("radio", name="English")).to_be_checked()
