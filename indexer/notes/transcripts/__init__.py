"""Conversations with an agent: what a reader of transcripts gives, our own Markdown form, and their entries."""
