apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: trainer
spec:
  replicas: 1  # a second would only count the same events again
  serviceName: trainer
  podManagementPolicy: Parallel  # so that a pod which is not ready can be replaced
  selector:
    matchLabels: {app: trainer}
  template:
    metadata:
      labels: {app: trainer}
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      initContainers:
        - name: topics  # leaves those that exist as they are
          image: stream-nb
          args: [topics, "kafka://$(KAFKA)", --partitions=12]
          envFrom: [configMapRef: {name: settings}, secretRef: {name: secrets}]
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {memory: 256Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
      containers:
        - name: trainer
          image: stream-nb
          args:
            - train
            - kafka://$(KAFKA)/training
            - --model=/data/model
            - --publish=kafka://$(KAFKA)/snapshots
            - --http=0.0.0.0:8000
          envFrom: [configMapRef: {name: settings}, secretRef: {name: secrets}]
          volumeMounts: [{name: model, mountPath: /data}]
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
  volumeClaimTemplates:
    - metadata:
        name: model
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 5Gi}
---
# Resolves to every pod, ready or not, for Prometheus.
apiVersion: v1
kind: Service
metadata:
  name: trainer
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app: trainer}
  ports: [{name: http, port: 8000}]
