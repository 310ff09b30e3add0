"""What only a real tab can show: its backup, its questions, and a double tap. This file runs last, as it
restarts the server."""

import http.server
import threading

from playwright.sync_api import expect

from credal_lab.files.saved import read_saved
from tests.browser.driver import User
from tests.support import DATASETS

IRIS = DATASETS / "iris.csv"


def answers(user):
    return user.page.locator("button:visible", has_text=": together")


def asks_before_closing(user):
    return user.page.evaluate("!dispatchEvent(new Event('beforeunload', { cancelable: true }))")


def test_a_second_tap_neither_answers_nor_removes(visit):
    user = visit("/cluster?data=iris&view=steer&ask=1&pairs=same_1_2&pairs=same_3_4")
    # The tap comes from the page itself, the moment that a run has been drawn: a test's own could be late.
    user.page.evaluate("""() => {
        addEventListener("click", ({ isTrusted, clientX, clientY }) => isTrusted && addEventListener(
            "credal-run", () => document.elementFromPoint(clientX, clientY).click(), { once: true }), true);
    }""")
    user.press("Same").press("1, 2: together").press("Stop asking")
    expect(answers(user)).to_have_count(2)


def test_uploads_and_reloads_work_in_another_sites_frame(browser, address):
    class Site(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(f'<iframe src="{address}/data" width=1200 height=700></iframe>'.encode())

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Site) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        user = User(browser, address)
        # To a browser, localhost and 127.0.0.1 are two sites.
        user.page.goto(f"http://localhost:{site.server_port}/")
        frame = user.page.frame_locator("iframe")
        frame.locator("input[type=file]").set_input_files(DATASETS / "wine.csv")
        expect(frame.locator(".sentence")).to_contain_text("wine.csv: 178")
        user.page.reload()
        expect(frame.locator(".sentence")).to_contain_text("wine.csv: 178")
        user.context.close()
        site.shutdown()


def test_a_restart_costs_two_open_tabs_nothing_and_forgetting_reaches_both(visit, server):
    user = visit("/data", locale="en-GB").upload(IRIS).go("Cluster").view("Pairs").press("Ask me")
    user.press("Same").press("Same")
    picture = user.picture
    writer = user.new_tab("/classify").unfold("Export").press("Edit report").type("Title", "Petals")
    conclusion = writer.page.get_by_label("Your conclusion", exact=True)
    conclusion.fill("Still being typed")
    assert asks_before_closing(user)
    assert writer.page.locator(":is(input, textarea):not([autocomplete=off])").count() == 0
    assert "Petals" not in writer.page.evaluate(
        "JSON.stringify([sessionStorage, localStorage, history.state])"
    )

    with server.stopped():
        expect(conclusion).to_be_disabled()
        expect(user.page.get_by_role("dialog").filter(has_text="Keep this tab open")).to_be_visible()
    expect(writer.page.frame_locator("iframe").locator("body")).to_contain_text("Still being typed")
    expect(user.page.get_by_test_id("stAlert").filter(has_text="given it back")).to_be_visible()
    user.faults.clear()  # Of the requests that found no server.
    assert user.settle().picture == picture
    expect(answers(user.press("Same").reload())).to_have_count(3)
    saved = read_saved(user.unfold("Export").download("Save the analysis")).workspace
    assert (saved.draft("classify").title, saved.draft("classify").conclusion) == (
        "Petals",
        "Still being typed",
    )
    assert len(saved.own.table.frame) == 150 and not asks_before_closing(user)

    user.page.keyboard.press("Escape")
    writer.type("Author", "Ann")
    last = user.go("Data").press("Forget my data").download("Save it to a file")
    assert read_saved(last).workspace.draft("classify").author == "Ann"
    user.press("Forget it all")
    expect(writer.page.get_by_test_id("stMain")).to_contain_text("forgotten from another tab")
    for tab in (user, writer):
        held = tab.settle().page.evaluate("[credalTab.backup.files, credalTab.backup.work]")
        assert held[0] is None and "Petals" not in held[1] and "iris.csv" not in held[1]


def test_a_cut_upload_says_so_in_plain_words(visit):
    user = visit("/data?data=iris")
    user.page.route("**/upload_file/**", lambda route: route.abort())
    file = {"name": "cut.csv", "mimeType": "text/csv", "buffer": b"a,b\n1,2\n"}
    user.page.locator("input[type=file]").first.set_input_files(file)
    expect(user.page.get_by_test_id("stFileChip")).to_contain_text("The upload was cut short")
    user.page.unroute("**/upload_file/**")
    user.faults.clear()  # Of the request that was cut.
