apiVersion: v1
kind: Namespace
metadata:
  name: stream-nb
  labels:
    pod-security.kubernetes.io/enforce: restricted
