"""medsift on Faust: physicians' habits, and an agent to mount in another app."""
