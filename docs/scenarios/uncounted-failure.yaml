schemaVersion: 1
summary: A failure that ends a job with no retries left must be counted.
rules: [exits-are-counted]
job: {workers: 1, restart: by-exit-code, retryLimit: 0}
steps:
  - {do: exit, replica: worker 0, code: 1}
