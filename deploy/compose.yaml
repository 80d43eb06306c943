# Two replicas and two workers on one host, with their database and store. See docs/containers.md.
name: textcat

x-shared: &shared
  TEXTCAT_DATABASE_URL: postgresql://textcat@database/textcat
  # Outside the URL, a password needs no escaping.
  PGPASSWORD: ${DATABASE_PASSWORD:?choose a password for PostgreSQL}
  TEXTCAT_STORE_URL: s3://textcat
  AWS_ENDPOINT_URL: http://store:8333
  AWS_ALLOW_HTTP: "true"
  AWS_REGION: us-east-1
  AWS_ACCESS_KEY_ID: textcat
  AWS_SECRET_ACCESS_KEY: ${STORE_SECRET_KEY:?choose a key for the S3 server}
  TEXTCAT_ENCODERS: ${TEXTCAT_ENCODERS:-}

x-textcat: &textcat
  build:
    context: ..
    # Without a value here, it comes from .env, or else is the image's default.
    args: [EXTRAS]
  restart: unless-stopped
  cap_drop: [ALL]
  stop_grace_period: 30s
  depends_on:
    database: {condition: service_healthy}
    store: {condition: service_healthy}

# The image's own health check asks for /health/ready.
x-replica: &replica
  <<: *textcat
  command: [serve, --no-jobs]
  environment:
    <<: *shared
    TEXTCAT_API_KEY: ${TEXTCAT_API_KEY:?choose the key that clients will send}
    TEXTCAT_CLASSIFY_KEY: ${TEXTCAT_CLASSIFY_KEY:-}

services:
  replica-1:
    <<: *replica
    ports: ["127.0.0.1:8001:8000"]

  replica-2:
    <<: *replica
    ports: ["127.0.0.1:8002:8000"]

  worker:
    <<: *textcat
    command: [worker]
    environment: *shared
    deploy: {replicas: 2}
    healthcheck:
      test: find /data/alive -mmin -1 | grep -q .

  database:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: textcat
      POSTGRES_PASSWORD: ${DATABASE_PASSWORD:?choose a password for PostgreSQL}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      # While it sets itself up, the image runs a server on the Unix socket alone.
      test: pg_isready --host 127.0.0.1 --username textcat
      interval: 5s
      start_period: 1m

  store:
    image: chrislusf/seaweedfs:4.18
    restart: unless-stopped
    stop_grace_period: 1m
    command:
      - server
      - -dir=/data
      # The master, the volumes and the filer ask for no key, so they stay on loopback.
      - -ip=127.0.0.1
      - -ip.bind=127.0.0.1
      - -s3
      - -s3.ip.bind=0.0.0.0
      - -s3.port.iceberg=0
      - -master.telemetry=false
      - -master.volumePreallocate=false
      - -master.volumeSizeLimitMB=1024
      - -volume.max=0
      - -volume.preStopSeconds=0
    environment:
      AWS_ACCESS_KEY_ID: textcat
      AWS_SECRET_ACCESS_KEY: ${STORE_SECRET_KEY:?choose a key for the S3 server}
    volumes: ["store:/data"]
    healthcheck:
      # A bucket is a folder of the filer's, which the first check makes.
      test: >-
        bucket=http://127.0.0.1:8888/buckets/textcat/;
        curl -fsS http://127.0.0.1:8333/healthz
        && { curl -fsI $$bucket || curl -fsS -X POST $$bucket; }
      interval: 5s
      start_period: 2m

volumes:
  database:
  store:
