from playwright.sync_api import expect


def test_the_columns_are_edited_from_the_keyboard(visit):
    user = visit("/data?data=penguins")
    page, keys = user.page, user.page.keyboard

    def focused():
        page.wait_for_selector(".credal-columns:not([data-busy])")
        return page.evaluate("document.activeElement.ariaLabel")

    page.get_by_label("Search the columns").fill("isl")
    keys.press("ArrowDown")
    keys.press("Tab")
    assert focused() == "Role of island"
    keys.press("ArrowUp")
    keys.press("Tab")
    expect(page.locator(".sentence")).to_contain_text("5 features")

    page.get_by_label("Edit island").press("Enter")
    # Quick edits, none of which waits for the server.
    page.get_by_label("Name of Biscoe in island").focus()
    keys.type("<b>West</b>")
    page.get_by_label("Name of Dream in island").focus()
    keys.type("East")
    page.get_by_label("Move Torgersen up").press("Enter")
    assert focused() == "Move Torgersen up"
    names = page.locator(".details td input")
    assert [each.input_value() for each in names.all()] == ["<b>West</b>", "", "East"]
    expect(page.locator(".picture small").first).to_have_text("<b>West</b>")

    keys.press("/")
    keys.press("Control+a")
    keys.type("bill")
    page.get_by_label("Choose all the columns").press("Space")
    page.get_by_label("Role of the chosen").select_option("unused")
    page.get_by_role("button", name="Apply").press("Enter")
    expect(page.locator(".sentence")).to_contain_text("3 features")
    user.settle().back()
    expect(page.get_by_label("Role of bill_length_mm")).to_have_value("feature")
    expect(user.reload().page.locator(".picture small").filter(has_text="East")).to_be_visible()
