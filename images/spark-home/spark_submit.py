"""Stands in for spark-submit in cluster mode, beside an operator that is a host process: it creates the driver's pod.

It follows the settings that an operator or the suite can see the effect of, and leaves out what only Spark reads.
"""

import secrets
import sys
import time
from itertools import pairwise
from pathlib import Path

import yaml
from reference_operator.client import UNANSWERED, ApiError, Client, Json

DRIVER = "spark.kubernetes.driver."
TRIES = 4  # Spark gives its client three retries


def driver_pod(conf: dict[str, str]) -> Json:
    def under(prefix: str) -> dict[str, str]:
        return {key.removeprefix(prefix): value for key, value in conf.items() if key.startswith(prefix)}

    pod: Json = yaml.safe_load(Path(conf[DRIVER + "podTemplateFile"]).read_bytes())
    metadata, spec = pod["metadata"], pod["spec"]
    own_labels = {"spark-role": "driver", "spark-app-selector": f"spark-{secrets.token_hex(16)}"}
    metadata["name"] = conf[DRIVER + "pod.name"]
    metadata["labels"] = {**metadata.get("labels", {}), **under(DRIVER + "label."), **own_labels}
    spec["restartPolicy"] = "Never"
    if selector := under("spark.kubernetes.node.selector.") | under(DRIVER + "node.selector."):
        spec["nodeSelector"] = {**spec.get("nodeSelector", {}), **selector}

    containers, name = spec["containers"], conf[DRIVER + "podTemplateContainerName"]
    driver = next((each for each in containers if each["name"] == name), containers[0])
    mebibytes = sum(int(conf[key].removesuffix("m")) for key in ("spark.driver.memory", "spark.driver.memoryOverhead"))
    memory = {"memory": f"{mebibytes}Mi"}
    driver["image"] = conf[DRIVER + "container.image"]
    driver["resources"] = {"requests": {"cpu": conf[DRIVER + "request.cores"], **memory}, "limits": memory}
    spec["containers"] = [*(each for each in containers if each is not driver), driver]
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}


def main() -> None:
    settings = (value.partition("=") for flag, value in pairwise(sys.argv) if flag == "--conf")
    conf = {key: value for key, _, value in settings}
    path = f"/api/v1/namespaces/{conf['spark.kubernetes.namespace']}/pods"
    client, pod = Client.from_environment(), driver_pod(conf)
    for tries_left in reversed(range(TRIES)):
        try:
            client.call("POST", path, pod)
            return
        except ApiError as error:
            if not tries_left or not (error.status in (UNANSWERED, 429) or error.status >= 500):
                sys.exit(f"Failure executing: POST at: {path}. Message: {error.message}. Status(code={error.status})")
            time.sleep(0.1)


if __name__ == "__main__":
    main()
