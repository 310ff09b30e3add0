"""The `evcore` command."""

import argparse
import os
import sys
from pathlib import Path

from credal_lab.limits import DEFAULTS, limit
from credal_lab.paths import APP_FOLDER
from evcore import __version__
from evcore.errors import InputError


def _port(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= 65535:
        raise argparse.ArgumentTypeError("a port is a whole number from 1 to 65535")
    return int(text)


def use_one_thread_a_product() -> None:
    """Users already run side by side; threads inside each small matrix product would only spin."""
    for name in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"):
        os.environ.setdefault(name, "1")


def _add_models(specs: list[str]) -> None:
    use_one_thread_a_product()
    from credal_lab.server.own_models import add_model

    for spec in specs:
        print(add_model(spec), flush=True)


def _handle_courses(arguments: argparse.Namespace) -> None:
    use_one_thread_a_product()
    from credal_lab.features.course import commands, folder

    if arguments.copy_course:
        commands.copy(arguments.copy_course)
        return
    course = commands.checked(arguments.course) if arguments.course else folder.served()
    if arguments.export_course:
        commands.export(course, arguments.export_course)
    else:
        folder.serve(course)


def main() -> None:
    parser = argparse.ArgumentParser(prog="evcore", description="Start Credal Lab.")
    parser.add_argument("--port", type=_port, metavar="N", help="default: 8501, or the next free one")
    parser.add_argument(
        "--host", default="127.0.0.1", metavar="H", help="address to listen on; default: this machine only"
    )
    parser.add_argument(
        "--allow-host",
        action="append",
        default=[],
        metavar="NAME",
        help="a name under which the app is reached, as through a proxy; may be repeated",
    )
    parser.add_argument("--no-browser", action="store_true", help="do not open a browser")
    parser.add_argument(
        "--course", type=Path, metavar="FOLDER", help="use the lessons and tables in this folder"
    )
    parser.add_argument(
        "--model",
        action="append",
        default=[],
        metavar="FILE.py:NAME",
        help="offer your own estimator as a method; also MODULE:NAME; may be repeated",
    )
    errands = parser.add_mutually_exclusive_group()
    errands.add_argument(
        "--copy-course", type=Path, metavar="FOLDER", help="copy our lessons there, and stop"
    )
    errands.add_argument(
        "--export-course",
        type=Path,
        metavar="FOLDER",
        help="write the course there as static pages, and stop",
    )
    parser.add_argument("--version", action="version", version=f"evcore {__version__}")
    arguments = parser.parse_args()
    try:
        for name in DEFAULTS:
            limit(name)
    except InputError as error:
        parser.error(str(error))
    try:
        if arguments.model:  # First, as a course's lessons may use them.
            _add_models(arguments.model)
        if arguments.course or arguments.copy_course or arguments.export_course:
            _handle_courses(arguments)
    except (InputError, OSError) as error:
        sys.exit(str(error))
    if arguments.copy_course or arguments.export_course:
        return

    options = {
        "server.address": arguments.host,
        "server.port": arguments.port,
        "server.headless": "true" if arguments.no_browser else None,
        # Without a name to print, Streamlit would ask the internet for this machine's address.
        "browser.serverAddress": "localhost" if arguments.host in ("0.0.0.0", "::") else None,
    }
    from credal_lab.sessions import runtime  # Here, so that --help need not load Streamlit.

    hosts = [("server.allowedHosts", name) for name in arguments.allow_host]
    runtime.run_server(APP_FOLDER / "app.py", [*options.items(), *hosts])
