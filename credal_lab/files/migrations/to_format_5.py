"""From format 4 to 5."""

from credal_lab.files.migrations.description import Description, all_settings, setting

_EXTRAPOLATED = {"logistic", "mixture", "bayes"}


def four_to_five(about: Description, notes: list[str]) -> Description:
    _name_the_extrapolation(about)
    _name_the_published_eknnclus(about)
    return about


def _name_the_extrapolation(about: Description) -> None:
    """Logistic regression and the Gaussian methods did not fade away from the data."""
    for scope, settings in all_settings(about):
        if not scope.endswith(("/classify", "/labels")):
            continue
        # The heart example opens on logistic regression.
        usual = "logistic" if scope == "heart/classify" else "eknn"
        methods = settings.get("method", setting(usual))["value"][-1:]
        if methods == ["fusion"]:
            methods = settings.get("members", setting("logistic"))["value"]
        if _EXTRAPOLATED.intersection(methods):
            settings["extrapolate"] = setting("1") | {"chosen": True}


def _name_the_published_eknnclus(about: Description) -> None:
    """It did not join the pieces of a group."""
    for scope, settings in all_settings(about):
        if not scope.endswith("/cluster"):
            continue
        if "method" in settings and settings["method"]["value"][-1] == "eknnclus":
            settings["join"] = setting("0") | {"chosen": True}
        if "pinned" in settings and "method=eknnclus" in (query := settings["pinned"]["value"][-1]):
            settings["pinned"]["value"] = [f"{query}&join=0"]
