"""The files that twinstep writes and must always be able to read again."""
