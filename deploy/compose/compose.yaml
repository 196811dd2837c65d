# Temporal on PostgreSQL, its web UI and two workers, on one host. docs/production.md has the steps.
# Temporal has no authentication here, so its ports are published on loopback only.
name: slipway

x-database-password: &password ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}

services:
  postgres:
    image: postgres:16
    restart: unless-stopped
    environment:
      POSTGRES_USER: temporal
      POSTGRES_PASSWORD: *password
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP: while it initialises, the image listens on a socket only.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, temporal]
      interval: 2s
      retries: 60

  schema:
    image: &tools temporalio/admin-tools:${TEMPORAL_VERSION:-1.32.1}
    depends_on:
      postgres: { condition: service_healthy }
    environment:
      SQL_PLUGIN: postgres12
      SQL_HOST: postgres
      SQL_PORT: "5432"
      SQL_USER: temporal
      SQL_PASSWORD: *password
    volumes: ["./setup.sh:/setup.sh:ro"]
    entrypoint: [sh, /setup.sh, schema]

  temporal:
    image: temporalio/server:${TEMPORAL_VERSION:-1.32.1}
    restart: unless-stopped
    depends_on:
      schema: { condition: service_completed_successfully }
    environment:
      DB: postgres12
      DB_PORT: "5432"
      POSTGRES_SEEDS: postgres
      POSTGRES_USER: temporal
      POSTGRES_PWD: *password
      BIND_ON_IP: 0.0.0.0
      LOG_LEVEL: warn
      DYNAMIC_CONFIG_FILE_PATH: /etc/slipway/temporal.yaml
    volumes: ["./temporal.yaml:/etc/slipway/temporal.yaml:ro"]
    ports: ["127.0.0.1:7233:7233"]

  namespace:
    image: *tools
    depends_on: [temporal]
    environment:
      TEMPORAL_ADDRESS: temporal:7233
    volumes: ["./setup.sh:/setup.sh:ro"]
    entrypoint: [sh, /setup.sh, namespace]

  ui:
    image: temporalio/ui:2.55.0
    restart: unless-stopped
    depends_on: [temporal]
    environment:
      TEMPORAL_ADDRESS: temporal:7233
    ports: ["127.0.0.1:8233:8080"]

  worker:
    build: { context: ../.., dockerfile: deploy/Dockerfile }
    restart: unless-stopped
    deploy: { replicas: 2 }
    depends_on:
      namespace: { condition: service_completed_successfully }
    # The owner of worker.key, which nobody else may read.
    user: ${WORKER_UID:?set WORKER_UID in .env to the output of id -u}
    read_only: true
    cap_drop: [ALL]
    stop_grace_period: 150s
    env_file: worker.env
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      SLIPWAY_KEY_FILE: /run/secrets/worker-key
    secrets: [worker-key]

secrets:
  worker-key: { file: worker.key }

volumes:
  postgres:
