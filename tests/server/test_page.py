"""The translation page in a real browser, with Mozilla's real en-pt and pt-en."""

import json
import re

import pytest
from model_registry import Registry
from playwright.sync_api import expect
from serving import Server

BOOK, LIVRO = "I have read the book.", "Eu li o livro."
GERMAN = "Ich habe das Buch gelesen, das du mir geliehen hast."
HOSTILE = '<img src=x onerror="window.hacked=1"> Good morning. </textarea><script>window.hacked=1</script>'
DROP = """files => {
  const dataTransfer = new DataTransfer();
  for (const [name, text] of Object.entries(files)) dataTransfer.items.add(new File([text], name));
  document.querySelector("textarea").dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""
PASTE = """text => {
  const input = document.querySelector("textarea");
  input.focus();
  input.value = text;
  input.dispatchEvent(new InputEvent("input"));
}"""
# Hurries the page's timers, keeps what is copied, and holds back requests that match window.held until release().
WATCH = """{
  const wait = window.setTimeout;
  window.setTimeout = (call, time) => wait(call, time / 10);
  if (location.host) localStorage["heedful.languages"] ??= '{"target": "pt"}';
  if (location.host) navigator.clipboard.writeText = async (text) => void (window.copied = text);
  const [own, waiting] = [window.fetch, []];
  window.sent = [];
  window.release = () => ((window.held = null), waiting.splice(0).forEach((resume) => resume()));
  window.fetch = async (path, options = {}) => {
    const said = `${path} ${(await options.body?.text?.()) ?? options.body?.get("filename")}`;
    window.sent.push(said);
    if (window.held?.test(said)) await new Promise((resume) => waiting.push(resume));
    return own(path, options);
  };
}"""
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def served(firefox_files, random_firefox, tmp_path_factory):
    """It can also download a random model for Arabic and one for Finnish."""
    models = tmp_path_factory.mktemp("models")
    for pair in ("en-pt", "pt-en"):
        (models / pair).symlink_to(firefox_files / pair)
    with Registry() as registry:
        for source, target in [("en", "ar"), ("ar", "en"), ("en", "fi")]:
            registry.add(source, target, random_firefox(source + target), zipped=False)
        env = {"HEEDFUL_MODELS": str(models), "HEEDFUL_REGISTRY": registry.url}
        limits = (
            "--max-file",
            200_000,
            "--max-characters",
            5000,
            "--threads",
            1,
            "--data",
            tmp_path_factory.mktemp("data"),
        )
        with Server("--languages", "pt", "--download", *limits, env=env) as running:
            running.registry = registry
            yield running


@pytest.fixture(scope="module")
def tab(browser):
    """One for all the tests, since a new one costs more than most of them."""
    page = browser.new_context().new_page()
    page.problems = []
    page.add_init_script(WATCH)
    page.on("pageerror", lambda error: page.problems.append(error))
    page.on("request", lambda each: re.match(r"https?://(?!127\.0\.0\.1:)", each.url) and page.problems.append(each))
    return page


@pytest.fixture
def page(tab, served):
    """From Detect to Portuguese. Fails the test on a script error or a request to another machine."""
    tab.problems.clear()
    tab.set_viewport_size({"width": 1000, "height": 700})
    tab.bring_to_front()  # Firefox draws nothing in a tab that another has covered
    tab.goto(served.url)
    until(tab, "!document.querySelector('#target').disabled")
    yield tab
    tab.unroute_all()
    tab.evaluate("localStorage.clear(), sessionStorage.clear()")
    for glossary in served.get("/v3/glossaries").json()["glossaries"]:
        served.client.delete(f"/v3/glossaries/{glossary['glossary_id']}")
    assert not tab.problems


def until(page, condition):
    """It looks at every frame, where `expect` waits longer and longer."""
    page.wait_for_function(f"() => {condition}")


def choose(page, side, typed):
    page.locator("#source:enabled" if side == "From" else "#target:enabled").press("Enter")
    page.keyboard.insert_text(typed)
    page.keyboard.press("Enter")


def paste(page, text):
    """In Firefox, `fill` would type it."""
    page.evaluate(PASTE, text)


def translate(page, text):
    paste(page, text)
    until(page, "!document.querySelector('#copy').disabled")
    return page.locator("#output").text_content()


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def word(page, text):
    return page.locator("#output").get_by_text(text, exact=True)


def row(page, name):
    return page.locator(".file", has=page.get_by_text(name, exact=True))


def downloaded(page, button):
    if not (folder := getattr(page.context.browser, "downloads", None)):
        with page.expect_download() as download:
            button.click()
        return download.value.suggested_filename, download.value.path().read_text()
    before = set(folder.iterdir())  # Playwright does not tell of Firefox's downloads
    button.click()
    for _ in range(300):
        for path in set(folder.iterdir()) - before:
            if path.suffix != ".part" and (content := path.read_text()):
                return path.name, content
        page.wait_for_timeout(100)
    pytest.fail("nothing was downloaded")


def test_the_language_is_detected_and_a_text_in_the_target_goes_the_other_way(page):
    expect(page.locator("#source")).to_have_text("From Detect")
    assert translate(page, BOOK) == LIVRO
    expect(page.locator("#languages")).to_have_text("From English detected To Portuguese")
    assert translate(page, "Bom dia") == "Good morning"
    expect(page.locator("#languages")).to_have_text("From Portuguese detected To English")
    expect(page.locator("#status")).to_contain_text("in Portuguese already")


def test_languages_are_searched_swapped_and_kept_through_a_reload(page):
    page.locator("#target").press("f")
    expect(page.get_by_role("option")).to_have_text([re.compile("Finnish"), re.compile("French")])
    page.get_by_role("combobox").fill("romana")  # as it calls itself, without the marks
    expect(page.get_by_role("option")).to_have_text([re.compile("Romanian")])
    press(page, "Escape")
    expect(page.locator("#target")).to_be_focused()
    translate(page, BOOK)
    page.get_by_label("Swap").click()
    expect(page.locator("#input")).to_have_value(LIVRO)
    expect(page.locator("#output")).to_contain_text("the book")
    page.reload()
    expect(page.locator("#languages")).to_have_text("From Portuguese To English")


def test_a_text_in_another_language_gets_a_hint_and_no_invented_translation(page):
    choose(page, "From", "English")
    translate(page, BOOK)
    for text, hint in [
        (GERMAN, "German, which this server does not translate from"),
        ("El perro duerme en el jardín.", "Spanish, which"),
        ("O gato preto dorme no sofá da minha avó.", "Portuguese, not English"),
    ]:
        paste(page, text)
        expect(page.locator("#notice")).to_contain_text(f"This looks like {hint}")
        expect(page.locator("#output")).to_be_empty()
    page.get_by_role("button", name="Translate from Portuguese").click()
    expect(page.locator("#output")).to_contain_text("black cat")
    paste(page, GERMAN)
    page.get_by_role("button", name="Translate anyway").click()
    expect(page.locator("#warnings")).to_contain_text("Line 1: this seems to be German")


def test_words_light_up_through_markup_and_the_attention_page_is_of_the_chosen_sentence(page):
    translate(page, "Good morning. 😀\nI have read <b>the book</b> again. The dog is sleeping.")
    word(page, "livro").hover()
    expect(page.locator(".lit")).to_have_text(["book", "livro"])
    page.locator("#mirror").get_by_text("dog").hover(force=True)
    expect(page.locator(".lit")).to_have_text(["dog", re.compile("cão|cachorro")])
    word(page, "livro").click()
    with page.context.expect_page() as opened:
        page.get_by_role("button", name="attended").click()
    expect(opened.value.locator("h1")).to_have_text("I have read the book again.")
    assert "book" not in opened.value.url
    opened.value.close()


def test_a_refused_attention_page_is_a_page_and_not_json(page):
    translate(page, f"Read https://example.org/{'a' * 1000} today.")
    page.locator(".sentence").press("Enter")
    with page.context.expect_page() as opened:
        page.get_by_role("button", name="attended").click()
    expect(opened.value.get_by_role("alert")).to_contain_text("1000 characters")
    opened.value.close()


def test_the_keyboard_alone_chooses_an_alternative_which_keeps_its_tags_and_outlasts_typing(page):
    first = translate(page, "Good morning. I have read <b>the book</b> that you lent me.")
    press(page, *["ArrowLeft"] * 24)
    expect(page.locator(".lit")).to_have_text(["book", "livro"])
    press(page, "End", "Tab", "Tab", "ArrowRight", "Enter")
    expect(page.locator("#versions button")).to_have_count(6)
    assert all("<b>o livro</b>" in each for each in page.locator("#versions button").all_text_contents())
    other = page.locator("#versions button").nth(1).text_content()
    press(page, "ArrowDown", "Enter", "Tab", "Enter")
    until(page, "window.copied")
    assert page.evaluate("window.copied") == f"Bom dia. {other}" != first
    page.locator("#input").press("Control+Home")
    page.keyboard.insert_text("Yes. ")
    expect(page.locator("#output")).to_have_text(f"Sim. Bom dia. {other}")
    word(page, "livro").hover()
    expect(page.locator(".lit")).to_have_text(["book", "livro"])


def test_copy_works_without_https_where_there_is_no_clipboard_to_write_to(page):
    translate(page, BOOK)
    page.evaluate("navigator.clipboard.writeText = undefined")
    page.locator("#copy").click()
    page.get_by_role("button", name="Clear").click()
    press(page, "Control+v")
    expect(page.locator("#input")).to_have_value(LIVRO)


def test_only_doubtful_words_are_marked(page):
    translate(page, f"{BOOK} See https://example.org/x7 or Zyxwv 4711. Either party may give notice in writing.")
    expect(page.locator(".sentence").last.locator(".doubtful")).to_have_text(["Ou"])  # for "Qualquer"
    assert not re.search("livro|example|Zyxwv|4711", " ".join(page.locator(".doubtful").all_text_contents()))


def test_wrapped_lines_are_translated_together_and_only_a_changed_paragraph_goes_again(page):
    whole = "The children of the village are playing in the large garden behind the old school."
    wrapped = "> " + whole.replace("large ", "large\n> ")
    expected = translate(page, whole)
    assert translate(page, f"{wrapped}\n\nmilk\nbread\n") == f"> {expected}\n\nleite\npão\n"
    word(page, "jardim").hover()
    expect(page.locator(".lit")).to_have_text(["garden", "jardim"])
    translate(page, f"{wrapped}\n\nmilk\nwater\n")
    last = page.evaluate("sent.findLast((each) => each.startsWith('page/translate'))")
    assert json.loads(last.partition(" ")[2])["text"] == ["water"]


def test_a_long_text_shows_its_progress_and_a_stale_translation_cannot_be_copied_or_swapped(page):
    translate(page, BOOK)
    page.evaluate("window.held = /page.translate/")
    paste(page, long := "\n".join(f"The dog is sleeping in room {n} of the house." for n in range(50)))
    expect(page.locator("#copy")).to_be_disabled()
    expect(page.locator("#progress")).to_be_in_viewport()
    page.evaluate("release(), window.held = /page.translate.*room 49/")
    expect(page.locator("#status")).to_have_text(re.compile(r"Translating… [5-9]\d%"))
    expect(page.locator(".sentence").first).to_contain_text("dormindo")
    expect(page.locator("#copy")).to_be_disabled()
    page.get_by_label("Swap").click()
    expect(page.locator("#notice")).to_contain_text("English, not Portuguese")
    expect(page.locator("#input")).to_have_value(long)


def test_errors_are_on_the_screen_say_what_happened_and_can_be_retried(page):
    page.set_viewport_size({"width": 360, "height": 400})
    translate(page, BOOK)
    for pattern, fail, message in [
        ("**/page/survey", lambda route: route.fulfill(status=502, body="<html>"), r"answered with an error \(502\)"),
        ("**/page/survey", lambda route: route.fulfill(body="<html>"), "not Heedful’s"),
        ("**/page/survey", lambda route: route.abort(), "connection broke"),
        ("**/*", lambda route: route.abort(), "cannot be reached"),
    ]:
        page.unroute_all()
        page.route(pattern, fail)
        paste(page, f"{BOOK}\n" * 60)
        page.evaluate("scrollTo(0, 9999)")
        expect(page.locator("#notice p")).to_have_text(re.compile(message))
        expect(page.locator("#notice")).to_be_in_viewport(ratio=0.99)
        expect(page.locator("#output")).to_be_empty()
    page.unroute_all()
    page.get_by_role("button", name="Try again").click()
    expect(page.locator(".sentence")).to_have_count(60)
    paste(page, "word " * 1001)
    expect(page.locator("#notice")).to_contain_text("the limit is 5,000")


def test_a_models_download_shows_its_progress_and_can_be_retried(page, served):
    registry = served.registry
    registry.faults[registry.listing["models"]["en-fi"][0]["files"]["model"]["path"]] = [403, "held"]
    choose(page, "To", "suomi")
    paste(page, BOOK)
    expect(page.locator("#notice")).to_contain_text("could not be loaded")
    page.get_by_role("button", name="Try again").click()
    expect(page.locator("#fetching")).to_contain_text("Downloading the model for English to Finnish")
    until(page, "document.querySelector('#fetching progress').value > 0")
    assert page.locator("#fetching progress").evaluate("bar => bar.value") <= 0.5
    registry.released.set()
    expect(page.locator("#copy")).to_be_enabled()
    expect(page.locator("#fetching")).to_be_hidden()


def test_right_to_left_goes_by_the_language_and_not_by_the_first_letter(page):
    def directions():
        return page.eval_on_selector_all(".text", "all => all.map((each) => getComputedStyle(each).direction)")

    choose(page, "To", "Arabic")
    translate(page, "O gato preto dorme no sofá da minha avó.")  # through two models
    assert directions() == ["ltr", "ltr", "rtl"]
    translate(page, "Linux هو نظام تشغيل حر ومفتوح المصدر.")
    assert directions() == ["rtl", "rtl", "ltr"]


def test_the_glossary_is_edited_kept_and_used_for_texts_and_files(page):
    translate(page, "The crane is on the table.")
    word(page, "guindaste").click()
    page.get_by_role("button", name="Add a term").click()
    expect(page.get_by_label("New term")).to_have_value("crane")
    page.keyboard.insert_text("grua")
    press(page, "Enter")
    expect(page.locator("#output")).to_contain_text("grua")
    page.get_by_label("Translation of crane").fill("garça")
    press(page, "Enter")
    expect(page.locator("#output")).to_contain_text("garça")
    for table, error in [
        ("a,b\nlonely\n", "line 2"),
        ("pt,en\nmesa,table\n", "has its terms in Portuguese"),
        ('\ufeffEnglish;Portuguese\r\n"table";bancada, sim\r\n', "^$"),
    ]:
        page.locator("#table").set_input_files({"name": "t.csv", "mimeType": "text/csv", "buffer": table.encode()})
        expect(page.locator("#glossary-error")).to_have_text(re.compile(error))
    assert downloaded(page, page.locator("#export"))[1] == "en\tpt\ncrane\tgarça\ntable\tbancada, sim\n"
    page.get_by_label("Remove table").click()
    expect(page.locator("#about-entries")).to_have_text("1 term")
    page.reload()
    expect(page.locator("#term-count")).to_have_text("1")
    page.evaluate(DROP, {"a.md": "The crane is on the table.\n"})
    assert re.search("garça.*mesa", downloaded(page, page.get_by_role("link", name="Download"))[1])


def test_each_file_has_its_own_progress_warnings_and_download_and_takes_no_focus(page):
    page.evaluate("window.held = /v2.document slow/")
    wrapped = "The children of the village are playing in the large\ngarden behind the old school.\n"
    cue = f"1\n00:00:01,000 --> 00:00:09,000\n{BOOK}\n"
    page.evaluate(DROP, {"slow.md": f"# {BOOK}\n", "bad.json": "{", "big.txt": "a" * 200_000, "a.srt": cue})
    page.evaluate(DROP, {"wrapped.txt": wrapped, "odd.md": f"{BOOK}\n\n{'ha ' * 12}\n", "pt.md": f"{LIVRO} " * 5})
    page.evaluate(DROP, {"de.md": f"{wrapped * 4}\n{GERMAN}"})
    expect(row(page, "de.md").get_by_role("status")).to_contain_text("in 1 place this seems to be German")
    expect(row(page, "slow.md").get_by_role("progressbar")).to_be_visible()
    expect(row(page, "bad.json")).to_contain_text("line 1")
    expect(row(page, "big.txt")).to_contain_text("this server takes less than 0.2 MB")
    expect(row(page, "pt.md")).to_contain_text("in Portuguese already")
    expect(row(page, "odd.md").locator(".warnings")).to_contain_text("Line 3")
    assert re.search(r"grande\sjardim", downloaded(page, row(page, "wrapped.txt").get_by_role("link"))[1])
    row(page, "a.srt").get_by_label("Save as").select_option(".vtt")
    name, content = downloaded(page, row(page, "a.srt").get_by_role("link"))
    assert name == "a.pt.vtt" and content.startswith("WEBVTT") and LIVRO in content
    page.get_by_role("tab", name="Text").click()
    paste(page, "Good")
    page.evaluate("release()")
    expect(row(page, "slow.md")).to_contain_text("English to Portuguese")
    expect(page.locator("#copy")).to_be_enabled()
    expect(page.locator("#input")).to_be_focused()
    page.get_by_role("tab", name="Text").press("ArrowRight")
    assert downloaded(page, row(page, "slow.md").get_by_role("link")) == ("slow.pt.md", f"# {LIVRO}\n")


def test_a_failed_download_stays_in_its_row_and_can_be_retried(page):
    page.route("**/result", lambda route: route.fulfill(status=404, json={"message": "It has expired"}))
    page.evaluate(DROP, {"b.md": BOOK})
    expect(row(page, "b.md")).to_contain_text("It has expired.")
    page.unroute_all()
    page.get_by_role("button", name="Try again").click()
    expect(page.get_by_role("link", name="Download")).to_be_visible()
    page.route("**/v2/**", lambda route: route.abort())  # the file is in the page by now
    assert downloaded(page, page.get_by_role("link", name="Download")) == ("b.pt.md", LIVRO)


def test_text_stays_text_and_all_fits_a_phone(page):
    page.set_viewport_size({"width": 320, "height": 600})

    def assert_fits():
        assert page.evaluate("[document.documentElement.scrollWidth <= 320, window.hacked]") == [True, None]
        assert page.locator("img").count() == 1

    assert '<img src=x onerror="window.hacked=1">' in translate(
        page, f"{HOSTILE} example.org/{'a' * 200}\n{'ha ' * 12}"
    )
    expect(page.locator("#warnings")).to_contain_text("Line 2")
    assert page.locator("#output").bounding_box()["y"] > page.locator("#input").bounding_box()["y"] + 100
    for opener in (".sentence", "#source", "#open-glossary"):
        page.locator(opener).first.press("Enter")
        box = page.locator(".floating:visible, dialog:visible").bounding_box()
        assert 0 <= box["x"] < box["x"] + box["width"] <= 320
        assert_fits()
        press(page, "Escape")
    page.evaluate(DROP, {f"<img src=x>{'a' * 80}.srt": f"1\n00:00:01,000 --> 00:00:09,000\n{BOOK}\n"})
    expect(page.get_by_role("link", name="Download")).to_be_visible()
    assert_fits()


def test_it_asks_for_a_key_where_one_is_needed(page, keyed):
    page.goto(keyed.url)
    paste(page, BOOK)
    expect(page.locator("#notice")).to_contain_text("needs an API key")
    page.get_by_label("API key").fill("ключ")  # which a browser refuses to send
    expect(page.locator("#notice")).to_contain_text("only ASCII")
    page.get_by_label("API key").fill("second")
    expect(page.locator("#output")).to_have_text(LIVRO)


def test_the_api_docs_load_nothing_from_outside(page, served):
    page.goto(f"{served.url}/{page.get_by_role('link', name='API').get_attribute('href')}")
    expect(page.get_by_text("/translate_file").first).to_be_visible()
