ARG BASE_IMAGE=python:3.13-slim
FROM ${BASE_IMAGE}
COPY workload.py /workload.py
RUN chmod 0444 /workload.py
USER 65532:65532
CMD ["python3", "-I", "-S", "/workload.py"]
