"""A training loop on DLRover's client, which chooses each record and decides what the master is told."""

import itertools
import math
import os

from dlrover.python.common.env_utils import get_node_id
from dlrover.python.elastic_agent.sharding.client import IndexShardingClient

from planned_job import PLAN, run_batch

# DLRover sizes a task in whole batches. Where the plan does not, it is told of a smaller batch.
unit = math.gcd(PLAN["taskSize"], PLAN["batchSize"])
client = IndexShardingClient(
    dataset_name="records",
    batch_size=unit,
    num_epochs=1,
    dataset_size=PLAN["records"],
    num_minibatches_per_shard=PLAN["taskSize"] // unit,
)
samples = iter(client.fetch_sample_index, None)
while records := list(itertools.islice(samples, PLAN["batchSize"])):
    try:
        run_batch(get_node_id(), records)
        error = ""
    except RuntimeError as failure:
        error = str(failure)
    client.report_batch_done(len(records), err_msg=error)
os._exit(0)  # the client's threads do not end
