"""The JSONL records that agent clients keep of their conversations."""
