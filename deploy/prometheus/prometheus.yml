# For Compose. Elsewhere change the addresses and keep the jobs' names, which the rules use.
global:
  scrape_interval: 15s

rule_files: [rules.yml]

scrape_configs:
  - job_name: stream-nb-trainer
    static_configs:
      - targets: ["trainer:8000"]
  - job_name: stream-nb-labeller
    dns_sd_configs:  # the name resolves to every replica
      - {names: [labeller], type: A, port: 8000}
