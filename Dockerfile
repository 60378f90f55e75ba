FROM python:3.11-slim-trixie AS build
RUN python -m venv /opt/venv
ENV PATH=/opt/venv/bin:$PATH PIP_NO_CACHE_DIR=1
WORKDIR /src
COPY . .
RUN pip install --constraint constraints.txt '.[s3]'

FROM python:3.11-slim-trixie
RUN useradd --uid 10001 --create-home memoryhub \
    && install -d -o memoryhub -m 700 /data /models
COPY --from=build /opt/venv /opt/venv
ENV PATH=/opt/venv/bin:$PATH \
    MALLOC_ARENA_MAX=2 \
    MEMORYHUB_DATA_DIR=/data \
    MEMORYHUB_MODEL_DIR=/models \
    HF_HOME=/models/huggingface \
    MEMORYHUB_HOST=0.0.0.0
USER memoryhub
WORKDIR /data
EXPOSE 8000
ENTRYPOINT ["memoryhub"]
CMD ["web"]
