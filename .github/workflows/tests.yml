name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  tests:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.13"]  # the oldest supported, and the image's
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - uses: mamba-org/setup-micromamba@v2  # .ci/run installs two checkers with it
      # The public data sets are not in the repository.
      - run: bash .ci/run -m "not data"

  compose:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    defaults:
      run:
        working-directory: deploy
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - run: echo "STREAM_NB_HTTP_TOKEN=$(openssl rand -hex 16)" > .env
      - run: docker compose up --build --detach
      - name: A post is labelled, and Grafana has the board
        run: |
          docker compose exec -T kafka /opt/kafka/bin/kafka-console-consumer.sh \
            --bootstrap-server kafka:19092 --topic labelled --from-beginning \
            --max-messages 1 --timeout-ms 120000 | grep '"confidence"'
          curl --fail --retry 10 --retry-all-errors http://127.0.0.1:3000/api/dashboards/uid/stream-nb
      - if: failure()
        run: docker compose logs
