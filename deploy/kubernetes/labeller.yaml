# No volume: the model comes from the snapshots topic, and positions from the consumer group.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: labeller
  labels: {app: labeller}
spec:
  replicas: 2  # up to one for each partition of the tweets topic
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels: {app: labeller}
  template:
    metadata:
      labels: {app: labeller}
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: labeller
          image: stream-nb
          args:
            - label
            - kafka://$(KAFKA)/tweets
            - --to=kafka://$(KAFKA)/labelled
            - --model=kafka://$(KAFKA)/snapshots
            - --training=kafka://$(KAFKA)/training
            - --dead-letter=kafka://$(KAFKA)/dead-letters
            - --http=0.0.0.0:8000
          envFrom: [configMapRef: {name: settings}, secretRef: {name: secrets}]
          ports: [{name: http, containerPort: 8000}]
          startupProbe: {httpGet: {path: /healthz, port: http}, periodSeconds: 2, failureThreshold: 150}
          livenessProbe: {httpGet: {path: /healthz, port: http}, timeoutSeconds: 5}
          readinessProbe: {httpGet: {path: /readyz, port: http}, timeoutSeconds: 5}
          resources:
            requests: {cpu: 500m, memory: 1Gi}
            limits: {cpu: 2, memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
---
# Resolves to every pod, ready or not, for Prometheus.
apiVersion: v1
kind: Service
metadata:
  name: labeller
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app: labeller}
  ports: [{name: http, port: 8000}]
