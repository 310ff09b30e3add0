from pathlib import Path

_PACKAGE = Path(__file__).parent
# A wheel carries the app inside the package; a clone keeps it beside the package.
APP_FOLDER = _PACKAGE / "_app" if (_PACKAGE / "_app").is_dir() else _PACKAGE.parent
ASSETS = _PACKAGE / "ui" / "assets"
