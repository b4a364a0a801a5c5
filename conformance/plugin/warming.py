"""Does once, before the workers are forked, what each of them would otherwise do for itself."""

import platform

from conformance.model.base import Model
from conformance.reports.markup import compile_template

_MODELS_OF_A_CASE = ("conformance.model.history", "conformance.model.verdict")


def warm_up() -> None:
    platform.platform()  # xdist asks, and Python reads its own executable to answer
    unseen = [Model]
    while unseen:
        unseen += (model := unseen.pop()).__subclasses__()
        if model.__module__ in _MODELS_OF_A_CASE:
            model.model_rebuild()
    compile_template("picture.html")
