"""From changes to findings, reports and the release decision."""
