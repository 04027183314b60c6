"""What physicians always do. Only `app` and `keeper` know Faust."""
