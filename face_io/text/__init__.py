"""The text files that users bring: lists, tables and landmarks."""
