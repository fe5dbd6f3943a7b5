"""The values that every layer shares: runs, findings and reports."""
