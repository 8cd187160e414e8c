"""The server's page in a real browser."""

import re

import pytest
from playwright.sync_api import expect
from serving import Server

HOSTILE = '<img src=x onerror="window.hacked=1"> Good morning. </textarea><script>window.hacked=1</script>'
DROP = """([name, text]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([text], name));
  document.querySelector("textarea").dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""
expect.set_options(timeout=30_000)


@pytest.fixture
def page(browser, server):
    """Fails the test on a script error, or on a request to anywhere but a server of ours."""
    context, problems = browser.new_context(viewport={"width": 1000, "height": 700}), []
    context.route(re.compile(r"^https?://(?!127\.0\.0\.1:)"), lambda r: (problems.append(r.request.url), r.abort()))
    context.on("weberror", lambda error: problems.append(error.error))
    page = context.new_page()
    page.goto(server.url)
    yield page
    context.close()
    assert not problems


def test_typing_translates_and_hovering_lights_aligned_words(page):
    page.get_by_label("Text to translate").fill("Good morning.\nI have read the book.")
    output = page.get_by_role("region", name="Translation")
    expect(output).to_have_text("Guten Morgen. Ich habe das Buch gelesen.")
    output.get_by_text("Buch").hover()
    expect(page.locator(".lit")).to_have_text(["book.", "Buch"])
    page.locator("#mirror").get_by_text("Good").hover(force=True)
    expect(page.locator(".lit")).to_have_text(["Good", "Guten"])
    page.locator("#target").select_option("fr")
    expect(output).to_contain_text("livre")


def test_the_keyboard_alone_lights_words_and_opens_the_attention_view(page):
    page.keyboard.type("Yes. The dog is sleeping")
    expect(page.locator("#output")).to_contain_text("schl")
    for _ in range(13):
        page.keyboard.press("ArrowLeft")
    expect(page.locator(".lit")).to_have_text(["dog", "Hund"])
    for _ in range(5):
        page.keyboard.press("Tab")
    with page.context.expect_page() as opened:
        page.keyboard.press("Enter")
    expect(opened.value.locator("h1")).to_have_text("The dog is sleeping")
    assert "dog" not in opened.value.url


def test_text_stays_text_and_warnings_show(page):
    page.locator("textarea").fill(f"{HOSTILE}\n{'ha ' * 12}")
    expect(page.locator("#output")).to_contain_text('<img src=x onerror="window.hacked=1">')
    expect(page.locator("#warnings")).to_contain_text("Line 2")
    assert page.evaluate("[window.hacked, document.images.length]") == [None, 0]


def test_a_dropped_file_can_be_downloaded(page):
    expect(page.locator("#target")).to_have_value("de")
    page.evaluate(DROP, ["a.rtf", "PK"])
    expect(page.get_by_role("alert")).to_contain_text("not supported")
    page.evaluate(DROP, ["notes.md", "# Good morning\n"])
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    assert (download.value.suggested_filename, download.value.path().read_text()) == ("notes.de.md", "# Guten Morgen\n")


def test_it_fits_a_phone(page):
    page.set_viewport_size({"width": 320, "height": 600})
    page.locator("textarea").fill("Good morning. https://example.org/" + "a" * 200)
    expect(page.locator("#output")).to_contain_text("Morgen")
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    assert page.locator("#output").bounding_box()["y"] > page.locator("textarea").bounding_box()["y"] + 100


def test_it_asks_for_a_key_where_one_is_needed(page):
    with Server(env={"HEEDFUL_API_KEYS": "secret"}) as guarded:
        page.goto(guarded.url)
        page.locator("textarea").fill("Good morning.")
        expect(page.get_by_role("alert")).to_contain_text("API key")
        page.get_by_label("API key").fill("secret")
        expect(page.locator("#output")).to_have_text("Guten Morgen.")


def test_the_api_docs_load_nothing_from_outside(page):
    page.get_by_role("link", name="API").click()
    expect(page.get_by_text("/translate_file").first).to_be_visible()


def test_a_message_about_a_file_dropped_at_once_stays(page):
    page.clock.install()
    page.clock.pause_at(4_000_000_000)
    page.reload()
    expect(page.locator("#target")).to_have_value("de")
    page.evaluate(DROP, ["a.rtf", "PK"])
    expect(page.get_by_role("alert")).to_contain_text("not supported")
    page.clock.run_for(5000)
    assert "not supported" in page.get_by_role("alert").text_content()
