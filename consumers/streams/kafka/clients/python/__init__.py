"""The client protocols on kafka-python."""
