"""The files of a project: scenarios, contracts and fixtures."""
