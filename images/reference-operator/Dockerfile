ARG BASE_IMAGE=python:3.13-slim
FROM ${BASE_IMAGE}
COPY reference_operator /app/reference_operator
COPY reference_queue /app/reference_queue
RUN chmod -R a+rX /app
ENV PYTHONPATH=/app
USER 65532:65532
ENTRYPOINT ["python3", "-B", "-m", "reference_operator"]
