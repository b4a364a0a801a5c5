"""An ElasticDL model definition, as a user writes one. Its loss is the batch function."""

import sys

import tensorflow as tf
from elasticdl.python.data.reader.data_reader import AbstractDataReader

from planned_job import PLAN, run_batch

# In a graph the batch's RuntimeError would arrive as one of TensorFlow's errors, which ends the worker.
tf.config.experimental_run_functions_eagerly(True)


class NumberReader(AbstractDataReader):
    def read_records(self, task):
        return (str(record) for record in range(task.start, task.end))

    def create_shards(self):
        """A task never crosses a shard, so a shard for each task gives them any size."""
        records, size = PLAN["records"], PLAN["taskSize"]
        return {f"part-{start}": (start, min(size, records - start)) for start in range(0, records, size)}

    @property
    def records_output_types(self):
        return tf.string


def custom_data_reader(**_):
    return NumberReader()


def dataset_fn(dataset, _mode, _metadata):
    return dataset.map(lambda text: (tf.ones([1]), tf.strings.to_number(text)))


def model():
    return tf.keras.Sequential([tf.keras.layers.Dense(1, input_shape=[1])])


def loss(labels, predictions):
    worker = int(sys.argv[sys.argv.index("--worker_id") + 1])
    run_batch(worker, [int(label) for label in labels.numpy()])
    return tf.reduce_mean(tf.square(predictions - labels))


def optimizer():
    return tf.optimizers.SGD(0.001)


def eval_metrics_fn():
    return {}
