# Put the three secrets in .env first: docs/howto/deploy.md has the command.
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
    DATABASE_URL: postgresql://memoryhub:${POSTGRES_PASSWORD:?set it in .env}@${DATABASE_HOST:-postgres}/memoryhub
    REDIS_URL: redis://redis:6379/0
    MEMORYHUB_SECRET_KEY: ${MEMORYHUB_SECRET_KEY:?set it in .env}
    MEMORYHUB_LEDGER_KEY: ${MEMORYHUB_LEDGER_KEY:?set it in .env}
    MEMORYHUB_PORT: "8000"
    # Other containers call the hub by its service's name.
    MEMORYHUB_ALLOWED_HOSTS: web,${MEMORYHUB_ALLOWED_HOSTS:-}
  # For an LLM on the host, since 127.0.0.1 is the container itself.
  extra_hosts:
    - host.docker.internal:host-gateway
  volumes:
    - data:/data
    - models:/models
  depends_on:
    migrate: { condition: service_completed_successfully }
    models: { condition: service_completed_successfully }
    redis: { condition: service_healthy }
    distribute: { condition: service_completed_successfully, required: false }

x-citus: &citus
  profiles: [cluster]
  build:
    dockerfile_inline: |
      FROM citusdata/citus:14.0
      RUN apt-get update && apt-get install --yes --no-install-recommends postgresql-$$PG_MAJOR-pgvector
  restart: unless-stopped
  command: >-
    postgres -c max_connections=200 -c shared_buffers=512MB -c work_mem=16MB -c random_page_cost=1.1 -c jit=off
    -c log_min_error_statement=panic -c log_error_verbosity=terse -c log_min_messages=log
    -c shared_preload_libraries=citus -c wal_level=logical -c citus.enable_unsafe_triggers=on
    -c citus.recover_2pc_interval=2s -c citus.enable_statistics_collection=off
  shm_size: 256mb
  environment:
    POSTGRES_USER: memoryhub
    POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
  healthcheck:
    test: [CMD, pg_isready, --host, 127.0.0.1, --username, memoryhub]
    interval: 5s
    retries: 24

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

  # With COMPOSE_PROFILES=pooler and DATABASE_HOST=pgbouncer in .env: see docs/howto/grow.md.
  pgbouncer:
    profiles: [pooler]
    build:
      dockerfile_inline: |
        FROM debian:bookworm-slim
        RUN apt-get update && apt-get install --yes --no-install-recommends pgbouncer postgresql-client
    command: [/usr/sbin/pgbouncer, /etc/pgbouncer.ini]
    user: postgres
    restart: unless-stopped
    ulimits:
      nofile: 8192
    configs:
      - { source: pgbouncer, target: /etc/pgbouncer.ini }
      - { source: pgbouncer-users, target: /etc/pgbouncer-users.txt }
    depends_on:
      postgres: { condition: service_healthy }
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, memoryhub]
      interval: 5s

  # With COMPOSE_PROFILES=cluster and DATABASE_HOST=coordinator in .env: see docs/howto/grow.md.
  coordinator:
    <<: *citus
    volumes: ["coordinator:/var/lib/postgresql"]

  node1:
    <<: *citus
    volumes: ["node1:/var/lib/postgresql"]

  node2:
    <<: *citus
    volumes: ["node2:/var/lib/postgresql"]

  join:
    <<: *citus
    command: [sh, -e, /join.sh, node1, node2]
    restart: "no"
    environment:
      PGUSER: memoryhub
      PGPASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    configs:
      - { source: join, target: /join.sh }
    healthcheck: { disable: true }
    depends_on:
      coordinator: { condition: service_healthy }
      node1: { condition: service_healthy }
      node2: { condition: service_healthy }

  distribute:
    <<: *memoryhub
    profiles: [cluster]
    command: [distribute]
    restart: "no"
    depends_on:
      migrate: { condition: service_completed_successfully }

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
      pgbouncer: { condition: service_healthy, required: false }
      join: { condition: service_completed_successfully, required: false }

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
      test: [CMD, python, -c, "import httpx; httpx.get('http://localhost:8000/readyz', trust_env=False).raise_for_status()"]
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

configs:
  join:
    content: |
      for host in coordinator "$$@"; do
        psql --host "$$host" --set ON_ERROR_STOP=1 --set login="password=$$PGPASSWORD" <<'SQL'
      CREATE EXTENSION IF NOT EXISTS citus;
      INSERT INTO pg_dist_authinfo VALUES (0, 'memoryhub', :'login') ON CONFLICT DO NOTHING;
      SQL
      done
      psql --host coordinator --command "SELECT citus_set_coordinator_host('coordinator', 5432)"
      for host in "$$@"; do
        psql --host coordinator --command "SELECT citus_add_node('$$host', 5432)"
      done
  pgbouncer:
    content: |
      [databases]
      * = host=postgres

      [pgbouncer]
      listen_addr = *
      listen_port = 5432
      auth_type = scram-sha-256
      auth_file = /etc/pgbouncer-users.txt
      pool_mode = transaction
      max_client_conn = 5000
      default_pool_size = 50
      server_login_retry = 1
      log_connections = 0
      log_disconnections = 0
  pgbouncer-users:
    content: |
      "memoryhub" "${POSTGRES_PASSWORD:?set it in .env}"

volumes:
  postgres:
  coordinator:
  node1:
  node2:
  data:
  models:
