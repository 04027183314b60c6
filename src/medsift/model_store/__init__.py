"""Arrays to labels: models, their training and their storage. No Kafka or policy here."""
