from playwright.sync_api import expect

from tests.browser.conftest import assert_accessible


def test_a_token_from_the_page_works_in_the_apis_reference(site):
    site.start()
    page = site.person("ann", at="/")
    page.on("console", lambda message: message.type == "error" and site.faults.append(message.text))
    page.get_by_role("link", name="Tokens").click()
    page.get_by_label("Name").fill("A try")
    page.get_by_role("button", name="Make the token").click()
    token = page.locator(".copied").inner_text()
    assert_accessible(page)

    page.get_by_role("link", name="The API's reference").click()
    page.get_by_role("button", name="Authorize", exact=True).click()
    page.locator(".modal-ux input").fill(token)
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Close", exact=True).last.click()
    page.get_by_text("Get me", exact=True).click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text('"name": "ann"')
