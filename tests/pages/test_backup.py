"""A tab gives back what the server forgot, and is trusted no more than a file is."""

import io
import json
import zipfile

import pytest

from credal_lab.sessions import backup, runtime
from credal_lab.sessions.sessions import BROWSERS
from credal_lab.ui import restoring
from evcore import InputError
from tests.support import DATASETS, FAULTS

pytestmark = [
    pytest.mark.usefixtures("store", "shared_fits"),
    pytest.mark.filterwarnings("ignore::evcore.FitWarning"),
]
WINE = DATASETS / "wine.csv"


def copy_of(user):
    return {"work": backup.write_work(user.tab), "files": backup.write_files(user.tab)}


def restart():
    BROWSERS._browsers.clear()


@pytest.fixture
def reconnect(monkeypatch):
    """A new session under an open tab. Python stands in for restore.js."""

    def come_back(user, held):
        def give_back(key, data):
            BROWSERS.tab(data["secret"]).returned[data["part"]] = held[data["part"]]

        with monkeypatch.context() as patch:
            patch.setattr(runtime, "is_reconnection", lambda: True)
            patch.setattr(restoring, "component", lambda name: give_back)
            return user.reload()

    return come_back


def at_work(visit):
    user = visit("/data").upload(WINE).go("/cluster").edit(pairs="same_1_70").set("Cluster 1", "Barolo")
    return user.press("Edit report").set("Title", "Wines").set("Individual rows in the report", True)


def work_of(user):
    workspace = user.tab.workspace
    return workspace.given("cluster"), workspace.draft("cluster"), workspace.reports_rows("cluster")


def test_files_sheets_and_work_all_come_back(visit, reconnect):
    user = visit("/images").upload(FAULTS / "cells.png").press("Edit report").set("Title", "Cells")
    user.go("/data").upload(FAULTS / "two_sheets.xlsx").set("Sheet", "2").go("/cluster")
    user.edit(pairs="same_1_7").set("Cluster 1", "Young")
    before, picture, held = user.tab.workspace, user.picture, copy_of(user)
    restart()
    after = reconnect(user, held).tab.workspace
    assert user.picture == picture and after.settings == before.settings
    assert [each.digest for each in after.uploads] == [each.digest for each in before.uploads]
    assert after.draft("images").title == "Cells"
    assert user.go("/data").set("Sheet", "1").tab.workspace.own.digest != before.own.digest


def test_past_the_size_it_asks_for_the_file_and_restores_the_rest(visit, reconnect, monkeypatch):
    user = at_work(visit)
    before = work_of(user)
    monkeypatch.setattr(backup, "MEGABYTE", 100)
    held = copy_of(user)
    assert held["files"] == b""
    restart()
    held = copy_of(reconnect(user, held))
    restart()
    assert reconnect(user, held).tab.pending_link["file"] == ("wine.csv",)
    assert work_of(user.upload(WINE)) == before


def test_images_that_are_asked_for_again_find_their_names_and_report(visit, reconnect):
    user = visit("/images").upload(FAULTS / "cells.png").set("Cluster 1", "Nuclei")
    user.press("Edit report").set("Title", "Cells")
    held = copy_of(user) | {"files": b""}
    restart()
    reconnect(user, held).upload(FAULTS / "cells.png")
    assert (user["Cluster 1"], user.tab.workspace.draft("images").title) == ("Nuclei", "Cells")


def test_a_server_that_remembers_needs_no_files_and_overrules_an_older_copy(visit, reconnect):
    user = at_work(visit)
    held = {"work": copy_of(user)["work"]}
    user.new_tab(user.url).set("Title", "Later")
    assert reconnect(user, held)["Title"] == "Later"


@pytest.mark.parametrize("order", [1, -1])
def test_the_later_of_two_copies_counts_whichever_comes_first(order, visit, reconnect):
    asleep = at_work(visit)
    early = copy_of(asleep)
    awake = asleep.new_tab(asleep.url).set("Title", "Italian reds").edit(pairs=["same_1_70", "apart_2_3"])
    expected, late = work_of(awake), copy_of(awake)
    restart()
    for user, held in [(asleep, early), (awake, late)][::order]:
        reconnect(user, held)
    assert work_of(asleep.run()) == work_of(awake.run()) == expected


def test_a_tab_that_slept_through_forgetting_cannot_bring_the_data_back(visit, reconnect):
    asleep = at_work(visit)
    held = copy_of(asleep)
    asleep.new_tab("/data").press("Forget my data").press("Forget it all")
    assert not reconnect(asleep, held).tab.browser.holds_files and not asleep.tab.workspace.drafts


def test_what_comes_back_meets_the_limits_and_checks_of_a_file(visit, reconnect, monkeypatch):
    user = at_work(visit)
    held = copy_of(user)
    about = json.loads(held["work"])
    about["settings"][user.tab.workspace.scope("cluster")]["c"] = {"value": ["-4"], "set_for": None}
    restart()
    reconnect(user, held | {"work": json.dumps(about).encode()})
    assert user["Clusters (c)"] == 3 and user["Title"] == "Wines"

    restart()
    assert reconnect(user, held | {"files": held["files"][:-500]}).tab.pending_link
    monkeypatch.setenv("EVCORE_MAX_ROWS", "170")
    restart()
    assert reconnect(user, held).tab.pending_link and user.tab.workspace.drafts

    for damaged in [
        b"\xff",
        b"[]",
        b"[" * 100_000,
        *({**about, key: None} for key in ("reports", "revision")),
    ]:
        with pytest.raises(InputError):
            backup.read_work(damaged if isinstance(damaged, bytes) else json.dumps(damaged).encode())
    assert backup.read_work(json.dumps(about | {"choice": "../x"}).encode()).workspace.choice == "iris"


def test_a_file_that_is_not_the_tables_own_is_left_out(visit):
    held = copy_of(visit("/data").upload(WINE))
    swapped = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(held["files"])) as old, zipfile.ZipFile(swapped, "w") as new:
        for name in old.namelist():
            new.writestr(name, b"x,y\n1,2\n" if name == "upload" else old.read(name))
    assert backup.with_files(backup.read_work(held["work"]), swapped.getvalue()).upload is None
