# Put the three secrets in .env first: docs/operations.md has the command.
name: memoryhub

x-memoryhub: &memoryhub
  build: .
  init: true
  restart: unless-stopped
  stop_grace_period: 30s
  env_file:
    - path: .env
      required: false
  environment:
    DATABASE_URL: postgresql://memoryhub:${POSTGRES_PASSWORD:?set it in .env}@postgres/memoryhub
    REDIS_URL: redis://redis:6379/0
    MEMORYHUB_SECRET_KEY: ${MEMORYHUB_SECRET_KEY:?set it in .env}
    MEMORYHUB_LEDGER_KEY: ${MEMORYHUB_LEDGER_KEY:?set it in .env}
    MEMORYHUB_PORT: "8000"
  volumes:
    - data:/data
    - models:/models
  depends_on:
    migrate: { condition: service_completed_successfully }
    models: { condition: service_completed_successfully }
    redis: { condition: service_healthy }

services:
  postgres:
    image: pgvector/pgvector:pg18
    restart: unless-stopped
    # The log settings keep failed statements, and so remembered text, out of the log.
    command: >-
      postgres -c max_connections=200 -c shared_buffers=512MB -c work_mem=16MB -c random_page_cost=1.1 -c jit=off
      -c log_min_error_statement=panic -c log_error_verbosity=terse -c log_min_messages=log
    shm_size: 256mb
    environment:
      POSTGRES_USER: memoryhub
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - postgres:/var/lib/postgresql
    healthcheck:
      # Over TCP, because the image's first-start server answers on its socket before it is ready.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, memoryhub]
      interval: 5s
      retries: 24

  redis:
    image: redis:8-alpine
    restart: unless-stopped
    # Nothing is saved: Redis holds only copies, and a snapshot would outlive an erasure.
    command: [redis-server, --save, "", --maxmemory, 512mb, --maxmemory-policy, volatile-lru]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

  migrate:
    <<: *memoryhub
    command: [migrate, --no-input]
    restart: "no"
    depends_on:
      postgres: { condition: service_healthy }

  models:
    <<: *memoryhub
    command: [prepare]
    restart: "no"
    depends_on: {}

  web:
    <<: *memoryhub
    command: [web]
    ports:
      - 127.0.0.1:${MEMORYHUB_PORT:-8000}:8000
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://localhost:8000/readyz')"]
      interval: 10s
      start_period: 60s

  episodes:
    <<: *memoryhub
    command: [worker, --lanes, episodes]

  knowledge:
    <<: *memoryhub
    command: [worker, --lanes, "knowledge,bulk", --nice, "10"]

  scheduler:
    <<: *memoryhub
    command: [scheduler]

volumes:
  postgres:
  data:
  models:
