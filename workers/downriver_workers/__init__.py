"""The Celery workers and their scheduler."""
