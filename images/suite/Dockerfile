# `make image` builds it. The context holds the suite and its dependencies, installed for this Python.
ARG BASE_IMAGE=python:3.13-slim
FROM ${BASE_IMAGE}
COPY packages /app
ENV PYTHONPATH=/app HOME=/tmp PYTHONUNBUFFERED=1
WORKDIR /tmp
USER 65532:65532
ENTRYPOINT ["python3", "-m", "conformance"]
