"""A quick pass over every method and view of an installed wheel, in which any deprecation is an error.

.ci/run runs it on the newest Python that it can get: python tests/newest.py.
"""

import contextlib
import io
import sys
import warnings
from pathlib import Path

from streamlit.testing.v1 import AppTest

import evcore
from credal_lab.drafts import Draft
from credal_lab.export import report, tables
from credal_lab.export.script import script
from credal_lab.paths import APP_FOLDER
from credal_lab.tasks import TASKS, from_link
from evcore._utils.cache import Store, caching

LINKS = [(key, {"method": method}) for key, task in TASKS.items() for method in task.fitted_methods]
LINKS += [
    ("classify", {"method": "logistic", "basis": basis})
    for basis in ("splines", "rbf", "kernel", "perceptron")
]
PAGES = (
    "home",
    "data",
    "classify",
    "cluster",
    "labels",
    "images",
    "combine",
    "figures",
    "lessons",
    "exercises",
)

assert Path(evcore.__file__).parents[1] == APP_FOLDER.parents[1], "This is not the installed wheel."
warnings.simplefilter("ignore")
for category in (DeprecationWarning, FutureWarning):
    warnings.simplefilter("error", category)

drawn = set()
with caching(Store(200_000_000)):
    for task, link in LINKS:
        result = from_link(task, {"data": "generated", "points": 60, **link})
        for key, view in result.views.items():
            if (task, view) not in drawn or key in result.method.views:
                assert result.picture(view=key).sentence
                drawn.add((task, view))
        assert (
            report.write(report.reporter_of(result), Draft())
            and tables.csv_file(result)
            and tables.workbook(result)
        )
        with contextlib.redirect_stdout(io.StringIO()):
            exec(script(from_link(task, {"data": "iris", **link})).replace("figure.show()", ""), {})

app = AppTest.from_file(str(APP_FOLDER / "app.py"), default_timeout=300)
for page in PAGES:
    assert not app.switch_page(f"pages/{page}.py").run().exception, (page, app.exception)
print(
    f"Python {sys.version.split()[0]}: {len(LINKS)} methods, {len(drawn)} views and {len(PAGES)} pages work."
)
