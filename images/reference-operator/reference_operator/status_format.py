"""Between the status that the operator works on, and the one in the API."""

from reference_operator.client import Json


class StatusFormat:
    def written(self, status: Json, job: Json) -> Json:
        return status

    def read(self, status: Json) -> Json:
        """It may change its argument."""
        return status
