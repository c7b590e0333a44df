# Set the image and Kafka's address below. Then, in this folder:
#   echo "STREAM_NB_HTTP_TOKEN=$(openssl rand -hex 16)" > secret.env
#   kubectl apply -k .
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: stream-nb
resources: [namespace.yaml, trainer.yaml, labeller.yaml]

images:
  - {name: stream-nb, newName: registry.example.com/stream-nb, newTag: 1.1.0}

# Both become the pods' variables, and a change to either restarts the pods.
configMapGenerator:
  - name: settings
    literals:
      - KAFKA=kafka.example.com:9092
      - STREAM_NB_LOG_FORMAT=json
secretGenerator:
  - name: secrets
    envs: [secret.env]
