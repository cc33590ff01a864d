"""`drift schedule`: `plan` says what the jobs do, and `files` puts that in a CI system's words."""
