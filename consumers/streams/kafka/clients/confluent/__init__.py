"""The client protocols on confluent-kafka, which wraps librdkafka."""
