"""The page and the reports in Chromium, which is found on the PATH."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from typer.testing import CliRunner

import spanwise
from spanwise import Alternative, Phrase
from spanwise.cli import app
from tests.data import chinese, marked
from tests.serving import PATIENCE, Held, queued, serving

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(CHROMIUM is None, reason="needs a browser: chromium on the PATH"),
]

MARKUP = "<img/src=x/onerror=alert(1)></style><script>alert(2)</script>\"'&amp;"
FAMILY = "👩‍👩‍👧"
MAIN_LINE = ".sw-doc > .sw-line"


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=1000 * PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture(scope="module")
def server(trips_model):
    with serving(trips_model, name=MARKUP) as client:
        yield client


@pytest.fixture
def page(browser):
    """A page that must raise no error, open no dialog and fetch nothing from elsewhere."""
    page, faults, urls = browser.new_page(), [], []
    page.set_default_timeout(1000 * PATIENCE)
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
    page.on("request", lambda request: urls.append(request.url))
    yield page
    page.close()
    assert faults == []
    assert [
        url for url in urls if not url.startswith(("http://127.0.0.1:", "file:", "blob:"))
    ] == []


def expect_spans(page, texts, within=MAIN_LINE):
    expect(page.locator(f"{within} mark > .sw-text")).to_have_text(texts)


def assert_fits(page):
    page.set_viewport_size({"width": 320, "height": 600})
    assert page.evaluate("document.documentElement.scrollWidth") <= 320


def assert_markup_is_text(page, times):
    assert page.locator("body img, body script").count() == 0
    assert page.locator("body").inner_text().count(MARKUP) == times


def test_the_page_works_by_keyboard_and_spans_sit_right_after_an_emoji(page, server, trips_model):
    page.goto(server.url)
    expect(page.get_by_label("Text")).to_be_focused()
    text = f"{FAMILY} 𠮷 Get me to Oslo tomorrow"
    page.keyboard.insert_text(text)
    doc = trips_model(text)
    assert [span.text for span in doc.spans[-2:]] == ["Oslo", "tomorrow"]
    expect_spans(page, [span.text for span in doc.spans])
    labels = [f"{span.label} {span.score:.2f}" for span in doc.spans]
    expect(page.locator(f"{MAIN_LINE} .sw-label")).to_have_text(labels)
    expect(page.locator(".sw-alternatives > li")).to_have_count(3)

    page.keyboard.press("Tab")
    page.keyboard.insert_text(f"{FAMILY} | family\n𠮷 Get | name")
    expect_spans(page, [FAMILY, "𠮷 Get", "Oslo", "tomorrow"])
    expect_spans(page, [span.text for span in doc.spans], "#without")
    expect(page.get_by_role("status")).to_contain_text("The dictionary adds 2")

    page.keyboard.press("Tab")
    page.keyboard.type("2\n")
    expect(page.locator(".sw-alternatives > li")).to_have_count(2)


def test_markup_is_text_in_the_page_and_in_its_messages(page, server):
    page.goto(server.url)
    page.get_by_label("Alternatives").fill("0")
    page.get_by_label("Dictionary").fill(f"{MARKUP} | {MARKUP}")
    page.get_by_label("Text").fill(f"To {MARKUP}")
    expect(page.locator(f"{MAIN_LINE} mark").last).to_have_text(f"{MARKUP} {MARKUP} 1.00")
    assert page.locator("header .model").inner_text() == MARKUP
    assert page.locator("body img, body script").count() == 0
    assert_fits(page)
    page.get_by_label("Dictionary").fill("a | b | <img src=x>")
    expect(page.get_by_role("status")).to_contain_text("line 1: '<img src=x>' is neither")
    expect(page.locator("#result > *, img")).to_have_count(0)


def test_the_page_follows_dark_mode(page, server):
    page.goto(server.url)
    colours = "e => ['backgroundColor', 'color'].map(k => +getComputedStyle(e)[k].match(/\\d+/))"
    paper, ink = page.locator("html").evaluate(colours)
    assert paper > 200 > 60 > ink
    page.emulate_media(color_scheme="dark")
    paper, ink = page.locator("html").evaluate(colours)
    assert ink > 200 > 60 > paper


def test_the_page_asks_for_the_token_and_draws_a_joint_models_trees(page, treebank, tmp_path):
    settings = {"encoder": "compact", "height": 3, "epochs": 2, "threads": 1}
    model = spanwise.train(treebank, dev=treebank, out=tmp_path / "model", **settings)
    doc = model("the cat saw a bird")
    assert doc.phrases
    with serving(model, token="s3cret") as client:
        page.goto(client.url)
        page.get_by_label("Text").fill(doc.text)
        expect(page.get_by_role("status")).to_have_text("Enter the server's token.")
        page.get_by_label("Token").fill("s3cret ")
        labels = [f"{phrase.label} {phrase.score:.2f}" for phrase in doc.phrases]
        expect(page.locator(".sw-phrase > .sw-label")).to_have_text(labels)
    page.get_by_role("button", name="Tag").click()
    expect(page.get_by_role("status")).to_contain_text("does not answer")


def test_the_page_follows_a_restart_with_another_model_and_other_limits(page, trips_model):
    with serving(trips_model, name="old") as client:
        page.goto(client.url)
    port = int(client.url.rpartition(":")[2])
    with serving(spanwise.load("assistant"), name="new", port=port, top_k=2):
        page.get_by_label("Text").fill("Play some jazz")
        expect(page.get_by_role("status")).to_contain_text("limits the alternatives to 2.")
        expect(page.locator(".sw-alternatives > li")).to_have_count(2)
        assert (page.title(), page.locator("#model").inner_text()) == ("Spanwise: new", "new")
        assert "playlist" in page.locator("#labels").text_content()
        page.reload()
        expect(page.get_by_label("Alternatives")).to_have_value("2")


def test_the_page_says_when_the_server_hangs_or_is_busy(page, trips_model):
    model, status = Held(trips_model), page.get_by_role("status")
    with serving(model, queue=1) as client:
        page.goto(client.url)
        model.released.set()
        page.get_by_label("Text").fill("Get me to Oslo")
        expect_spans(page, ["Oslo"])
        model.released.clear()
        page.get_by_label("Text").fill("Get me to Lima")
        expect(status).to_have_text("Waiting for the server…")
        expect(page.locator("#result > *")).to_have_count(0)
        model.released.set()
        expect_spans(page, ["Lima"])
        model.released.clear()
        model.calls.clear()
        with queued(client, model, [("Oslo", {})]):
            page.get_by_role("button", name="Tag").click()
            expect(status).to_have_text("The server is busy. Press Tag to try again.")


def test_the_page_explains_refusals_in_its_own_terms(page, trips_model):
    refusals = [
        ("a" * 20_000, "1", "The text is too large for this server."),
        ("a" * 10_001, "1", "The text has 10,001 characters, and this page takes up to 10,000."),
        ("a", "-1", "Give a whole number of alternatives"),
        ("a", "1e99", "limits the alternatives to 16."),
        ("a", "99.5", "Give a whole number of alternatives"),
    ]
    with serving(trips_model, body=15_000) as client:
        page.goto(client.url)
        for text, alternatives, message in refusals:
            page.get_by_label("Alternatives").fill(alternatives)
            page.get_by_label("Text").fill(text)
            expect(page.get_by_role("status")).to_contain_text(message)


def test_an_input_methods_spelling_is_not_tagged_until_it_is_committed(page, server):
    page.clock.install()
    page.goto(server.url)
    sent, devtools = [], page.context.new_cdp_session(page)
    page.on("request", lambda request: sent.append(request.post_data_json["text"]))
    page.get_by_label("Text").focus()
    for spelling in ("nan", "nanjing"):
        caret = {"selectionStart": len(spelling), "selectionEnd": len(spelling)}
        devtools.send("Input.imeSetComposition", {"text": spelling, **caret})
        page.clock.run_for(1000)
    expect(page.get_by_label("Text")).to_have_value("nanjing")
    devtools.send("Input.insertText", {"text": "南京"})
    expect(page.locator(MAIN_LINE)).to_contain_text("南京")
    assert sent == ["南京"]


def test_the_api_docs_load_from_the_server_alone(page, server):
    page.goto(server.url + "/docs")
    expect(page.get_by_text("/tag", exact=True)).to_be_visible()


@pytest.mark.parametrize("view", ["file", "notebook"])
def test_markup_is_text_in_a_documents_views(page, tmp_path, view):
    doc = marked(f"{FAMILY}{MARKUP} Oslo", **{MARKUP: MARKUP, "city": "Oslo"})
    doc.intent, doc.meta = MARKUP, {MARKUP: MARKUP}
    doc.alternatives = [Alternative(0.5, doc.spans[:1])]
    doc.phrases = [Phrase(0, len(doc.text), MARKUP, doc.text)]
    if view == "file":
        spanwise.write([doc, *chinese(entities=True)], tmp_path / "docs.html")
        page.goto((tmp_path / "docs.html").as_uri())
    else:
        page.set_content(doc._repr_html_())
    expect_spans(page, [MARKUP, "Oslo"], ".sw-doc:first-of-type > .sw-line")
    assert_markup_is_text(page, times=10)
    assert_fits(page)


def test_markup_is_text_in_the_evaluation_report(page, tmp_path):
    text = f"{FAMILY}Oslo {MARKUP} New York now"
    gold = marked(text, city="Oslo", **{MARKUP: MARKUP}, state="New York")
    guess = marked(text, city=MARKUP, state="York", date="now")
    for span in guess.spans:
        span.score = 0.75
    files = [tmp_path / name for name in ("<img src=x>.jsonl", "guess.jsonl", "report.html")]
    spanwise.write([gold], files[0])
    spanwise.write([guess], files[1])
    command = ["eval", files[0], "--predicted", files[1], "--html", files[2]]
    assert CliRunner().invoke(app, list(map(str, command))).exit_code == 0
    page.goto(files[2].as_uri())
    expect_spans(page, ["New York", "York"], "#boundary")
    expect_spans(page, [MARKUP, MARKUP], "#label")
    expect_spans(page, ["Oslo"], "#missed")
    expect_spans(page, ["now"], "#spurious")
    expect(page.locator("#reliability tbody tr > *")).to_have_text(["75.00", "0.00", "3"])
    expect(page.locator("#reliability circle")).to_have_count(1)
    expect(page.locator("#lengths tbody th")).to_have_text(["1 token", "2 tokens"])
    # Six sentences, one span's label, the table of labels, and the matrix's two headings.
    assert_markup_is_text(page, times=10)
    assert_fits(page)


def test_the_page_takes_patterns_and_redacts(page, server):
    page.goto(server.url)
    page.get_by_label("Patterns").fill(r"KX-\d|QZ | code")
    page.get_by_label("Text").fill(f"Get me to Oslo {MARKUP} a@example.com KX-4")
    expect(page.locator(f"{MAIN_LINE} mark").last).to_have_text("KX-4 code 1.00")
    page.get_by_label("Redact").check()
    page.get_by_label("Number the stand-ins").check()
    page.get_by_label("Threshold").fill("1")
    expect(page.locator("#redacted")).to_contain_text(" [EMAIL_1] [CODE_1]")
    expect(page.get_by_label("Alternatives")).to_be_hidden()
    assert page.locator("body img, body script").count() == 0
    assert_fits(page)


def test_only_the_redacted_text_is_copied_and_downloaded(page, server):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.goto(server.url)
    page.get_by_label("Text").fill("a@example.com\n  192.0.2.1")
    expect(page.get_by_role("button", name="Copy")).to_be_hidden()
    page.get_by_label("Redact").check()
    expect(page.get_by_label("Threshold")).to_have_value("0.2")
    expect(page.locator("#redacted")).to_have_text("[EMAIL] [IP]")
    page.locator("#redacted").click()
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.press("ControlOrMeta+c")
    assert page.evaluate("navigator.clipboard.readText()") == "[EMAIL]\n  [IP]"

    for kind in page.locator("#kinds input:checked:not([value=EMAIL])").element_handles():
        kind.uncheck()
    expect(page.locator("#redacted")).to_have_text("[EMAIL] 192.0.2.1")
    page.get_by_role("button", name="Copy").click()
    assert page.evaluate("navigator.clipboard.readText()") == "[EMAIL]\n  192.0.2.1"
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    assert download.value.path().read_bytes() == b"[EMAIL]\n  192.0.2.1"


def test_back_restores_the_whole_form_and_its_result(page, server):
    page.goto(server.url)
    page.get_by_label("Text").fill("a@example.com")
    page.get_by_label("Redact").check()
    expect(page.locator("#redacted")).to_have_text("[EMAIL]")
    page.goto(f"{server.url}/health")
    page.go_back()
    expect(page.locator("#redacted")).to_have_text("[EMAIL]")
    expect(page.get_by_label("Threshold")).to_be_visible()
