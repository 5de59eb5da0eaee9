"""A user's file as records: tables, JSON, conversations and prose."""
