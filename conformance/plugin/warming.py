"""Does once, before the workers are forked, what each of them would otherwise do for itself."""

import importlib

from conformance.model.base import Model
from conformance.reports.markup import compile_template

_MODULES = ("conformance.plugin.performer", "allure", "allure_pytest.plugin", "xdist.plugin", "xdist.remote")
_MODELS_OF_A_CASE = ("conformance.model.history", "conformance.model.verdict")


def warm_up() -> None:
    for name in _MODULES:
        importlib.import_module(name)
    unseen = [Model]
    while unseen:
        unseen += (model := unseen.pop()).__subclasses__()
        if model.__module__ in _MODELS_OF_A_CASE:
            model.model_rebuild()
    compile_template("picture.html")
