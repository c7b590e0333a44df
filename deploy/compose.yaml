# The whole system on one machine, with sample traffic. In this folder:
#   echo "STREAM_NB_HTTP_TOKEN=$(openssl rand -hex 16)" > .env
#   docker compose up --build --detach
name: stream-nb

x-program: &program
  build: {context: .., dockerfile: deploy/Dockerfile}
  environment:
    STREAM_NB_HTTP_TOKEN: ${STREAM_NB_HTTP_TOKEN:?put a token in deploy/.env, as the top of compose.yaml shows}
    STREAM_NB_LOG_FORMAT: json
  depends_on:
    topics: {condition: service_completed_successfully}
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-ready: &ready
  test:
    - CMD
    - python
    - -c
    - from urllib.request import *; build_opener(ProxyHandler({})).open("http://127.0.0.1:8000/readyz")
  interval: 10s
  timeout: 5s
  start_period: 2m

services:
  kafka:
    image: apache/kafka:4.3.1
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      # Containers reach it as kafka:19092, and this machine as 127.0.0.1:9092.
      KAFKA_LISTENERS: INSIDE://:19092,OUTSIDE://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:19092,OUTSIDE://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,OUTSIDE:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    restart: unless-stopped
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:19092", --list]
      interval: 15s
      timeout: 15s
      start_period: 1m

  topics:
    <<: *program
    command: topics kafka://kafka:19092 --partitions 6
    depends_on:
      kafka: {condition: service_healthy}
    restart: "no"

  trainer:
    <<: *program
    command: >-
      train kafka://kafka:19092/training
      --model /data/model
      --publish kafka://kafka:19092/snapshots
      --http 0.0.0.0:8000
    ports: ["127.0.0.1:8000:8000"]
    volumes: ["model:/data"]
    healthcheck: *ready

  labeller:
    <<: *program
    command: >-
      label kafka://kafka:19092/tweets
      --to kafka://kafka:19092/labelled
      --model kafka://kafka:19092/snapshots
      --training kafka://kafka:19092/training
      --dead-letter kafka://kafka:19092/dead-letters
      --archive /data/posts.db
      --http 0.0.0.0:8000
    deploy: {replicas: 2}
    volumes: ["archive:/data"]  # shared, so that each labeller's page shows all the posts
    ports: ["127.0.0.1::8000"]  # `docker compose port labeller 8000` says which
    healthcheck: *ready

  # Remove these two before you send real examples: the model learns the sample.
  sample-training:
    <<: *program
    command: feed /sample.jsonl --to kafka://kafka:19092/training --rate 2
    volumes: ["../consumers/sample.jsonl:/sample.jsonl:ro"]
    restart: on-failure

  sample-posts:  # starts again each time it ends
    <<: *program
    command: feed /sample.jsonl --to kafka://kafka:19092/tweets --no-labels --rate 10
    volumes: ["../consumers/sample.jsonl:/sample.jsonl:ro"]

  prometheus:
    image: prom/prometheus:v3.5.0
    ports: ["127.0.0.1:9090:9090"]
    volumes: ["./prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]
    restart: unless-stopped

  grafana:
    image: grafana/grafana:12.3.1
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"  # as a viewer
      GF_SECURITY_ADMIN_PASSWORD: ${STREAM_NB_HTTP_TOKEN}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/boards/stream-nb.json
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./grafana/provisioning:/etc/grafana/provisioning:ro
      - ./grafana/boards:/etc/grafana/boards:ro
    restart: unless-stopped

volumes:
  archive:
  kafka:
  model:
  prometheus:
