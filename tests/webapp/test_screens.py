"""The app's own screens, in Chromium."""

import pytest
from chat_server import ScriptedServer, replying
from playwright.sync_api import expect

from samefirm.tables import read_table
from samefirm.webapp import views

expect.set_options(timeout=60_000)
LONG = "Donaudampfschifffahrtsgesellschaftskapitänswitwenrentenversicherung"


@pytest.fixture
def context(chromium, app):
    """Fails the test if a page meets an error, or asks anybody but the app for anything."""
    with chromium.new_context(viewport={"width": 375, "height": 700}) as context:
        faults = []
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("request", lambda request: request.url.startswith(app.url) or faults.append(request.url))
        context.set_default_timeout(60_000)
        yield context
        assert faults == []


def tab_to(page, control):
    for _ in range(60):
        if control.evaluate("control => control === document.activeElement"):
            return
        page.keyboard.press("Tab")
    raise AssertionError(f"Tab never reaches {control}")


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_a_wide_list_is_mended_and_run_by_keyboard_on_a_phone_and_outlasts_its_tab(context, app, workbook, vendors):
    rows = [row | {f"{LONG} {n}": f"<img src=x> {LONG}" for n in range(19)} for row in vendors]
    page = context.new_page()
    page.on("filechooser", lambda _: None)  # Playwright does not wait for a first listener, so a key can overtake it.
    page.goto(app.address)
    tab_to(page, page.locator("#files"))
    with page.expect_file_chooser() as chooser:
        page.keyboard.press("Space")
    chooser.value.set_files(workbook(f"{LONG}.xlsx", LFA1=rows, Archive=rows))
    expect(page.get_by_role("alert")).to_contain_text("This file has several sheets")
    tab_to(page, page.locator("#run"))
    page.keyboard.press("Enter")
    expect(page.get_by_label("Sheet")).to_be_focused()
    page.keyboard.press("ArrowDown")
    expect(page.locator("tbody tr")).to_have_count(30)
    expect(page.get_by_label("Sheet")).to_be_focused()
    expect(page.locator("tbody tr").last).to_contain_text("<img src=x>")
    tab_to(page, page.get_by_label("Role of TELF1"))
    page.keyboard.press("Home")
    expect(page.locator("#command")).to_contain_text("phone=none")
    assert fits(page)

    tab_to(page, page.locator("#run"))
    page.keyboard.press("Enter")
    expect(page.locator("[aria-current=step]")).to_be_visible()
    tab_to(page, page.locator("#stop"))
    page.keyboard.press("Enter")
    expect(page.get_by_text("The run was stopped")).to_be_visible()
    page.click("#run")
    expect(page.locator("#stop")).to_be_visible()
    assert fits(page)
    page.close()

    page = context.new_page()
    page.goto(app.address)
    expect(page.locator("#jobs")).to_contain_text("Finished")
    assert fits(page)
    page.get_by_role("link", name=LONG).click()
    expect(page.locator("#open")).to_be_focused()
    page.click("#change")
    expect(page.get_by_label("Role of TELF1")).to_have_value("")
    page.once("dialog", lambda dialog: dialog.accept())
    page.click("#delete")
    expect(page.get_by_text("What would you like to do?")).to_be_visible()
    expect(page.locator("#jobs")).to_have_count(0)


def test_files_that_cannot_be_taken_are_named_and_start_no_job(context, app, monkeypatch):
    monkeypatch.setattr(views, "MOST_BYTES", 1_000_000)
    page = context.new_page()
    page.goto(app.address)
    expect(page.get_by_text("up to 1 MB each")).to_be_visible()
    files = {"large.csv": b"x" * 1_000_001, "scan.pdf": b"%PDF"}
    page.set_input_files("#files", [{"name": name, "mimeType": "", "buffer": own} for name, own in files.items()])
    expect(page.get_by_role("alert")).to_contain_text("large.csv is over the limit of 1 MB")
    expect(page.get_by_role("alert")).to_contain_text("scan.pdf is no kind of file")
    assert app.bench.home.numbers() == []


def test_a_name_that_is_typed_just_before_run_is_clicked_counts(context, app):
    page = context.new_page()
    page.goto(app.address)
    page.get_by_text("Add to a store").click()
    page.set_input_files("#files", {"name": "jan.csv", "mimeType": "", "buffer": b"name\nOkapi\n"})
    page.get_by_label("Name of the source").fill("erp")
    page.click("#run", delay=200)
    expect(page.locator("#stop")).to_be_visible()
    assert app.bench.home.load(1).uploads[0].source == "erp"


def test_a_master_list_lends_its_ids_and_a_model_is_asked_only_after_its_preview(context, app, tmp_path):
    brands = [
        f"{start}{end}" for start in ("Brind", "Torv", "Quill", "Marr", "Fenw") for end in ("exa", "olby", "umbra")
    ]
    erp = [f"E{at},{name},{name}.com" for at, name in enumerate(brands)]
    crm = [f"C{at},{name},{name}.{'de' if at < 2 else 'com'}" for at, name in enumerate(brands)]
    for name, lines in (("crm", crm), ("erp", erp)):
        (tmp_path / f"{name}.csv").write_text("\n".join(["id,name,website", *lines]))
    page = context.new_page()
    page.goto(app.address)
    page.set_input_files("#files", [tmp_path / "crm.csv", tmp_path / "erp.csv"])
    page.get_by_label("This file is").last.select_option("master")
    page.click("#run")
    page.get_by_text("Let a language model").click()
    results = app.bench.home.of_job(1) / "results"
    assert {line["source_id"]: line["master_id"] for line in read_table(results / "crosswalk.csv").to_pylist()}[
        "C5"
    ] == "E5"
    with ScriptedServer(replying(lambda record, other: record[:7] == other[:7])) as server:
        page.click("#look")
        expect(page.get_by_role("alert")).to_contain_text("The server address must be")
        page.get_by_label("Server address").fill(server.url)
        page.get_by_label("Model").fill("okapi-1")
        page.click("#look")
        expect(page.get_by_text("It gets the name, website of")).to_be_visible()
        assert fits(page)
        assert server.seen == []
        page.get_by_label("Key").fill("a-secret-key")
        page.get_by_role("button", name="Send to okapi-1").click()
        expect(page.get_by_text("okapi-1 answered")).to_be_visible()
    assert {headers["Authorization"] for headers, _ in server.seen} == {"Bearer a-secret-key"}
    answers = read_table(results / "assistant.csv").to_pylist()
    assert {line["left_name"] for line in answers if line["decision"] == "same"} == set(brands[:2])
    assert not [
        file for file in app.bench.home.path.rglob("*.*") if file.is_file() and b"a-secret" in file.read_bytes()
    ]
