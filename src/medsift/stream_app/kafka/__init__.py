"""The Kafka edge: clients, transactions, the worker, replay and an operator's tools."""
