"""A rating system: its grades, their back-tests, concentration and migration."""
